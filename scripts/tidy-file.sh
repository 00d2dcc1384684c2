#!/usr/bin/env bash
# Runs clang-tidy on one source file, unless it has passed before with the same configuration,
# flags and content of the file and of every project header that it includes.
set -euo pipefail
file=$1
stamps=${XDG_CACHE_HOME:-$HOME/.cache}/heddle-development/tidy

if [[ $file == examples/* ]]; then
  how=(-- -std=c++17)
else
  # libstdc++ 12 calls a function in std::stable_sort that it has itself marked deprecated.
  how=(-p build --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-deprecated-declarations)
  # By default the analyzer takes two thirds of the time, on paths through the standard library.
  for flag in -analyzer-config max-nodes=20000; do how+=(--extra-arg=-Xclang "--extra-arg=$flag"); done
fi
key=$(
  {
    clang-tidy-19 --version
    cat .clang-tidy tests/.clang-tidy CMakeLists.txt
    g++ -std=c++20 -MM -MG -Isrc -Itests "$file" | tr -s ' \\\n' '\n' | tail -n +2 | xargs cat
  } | sha256sum
)
stamp=$stamps/${key%% *}
[[ -e $stamp ]] && exit

if ! report=$(clang-tidy-19 --quiet "$file" "${how[@]}" 2>&1); then
  grep -v ' generated\.$' <<<"$report"
  exit 1
fi
mkdir -p "$stamps" && touch "$stamp"
