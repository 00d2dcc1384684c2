#!/usr/bin/env bash
# Usage: tidy.sh FILE...
# Runs clang-tidy on those that have not passed before with the same configuration, flags and content
# of the file and of every project header that it includes. CLANG_TIDY names the program.
#
# Much of its time goes into parsing the standard library's headers, so files of one folder are checked
# as one translation unit.
set -euo pipefail
stamps=${XDG_CACHE_HOME:-$HOME/.cache}/heddle-development/tidy

stamp_of() {
  local key
  key=$(
    {
      echo "$settings"
      g++ -std=c++20 -MM -MG -nostdinc -Isrc -Itests "$1" 2>/dev/null | tr -s ' \\\n' '\n' | tail -n +2 |
        while read -r header; do [[ ! -f $header ]] || echo "$header"; done | xargs cat
    } | sha256sum
  )
  echo "$stamps/${key%% *}"
}

# Usage: tidy LIKE FILE; FILE is compiled and checked as the file LIKE is.
tidy() {
  local flags=() flag checks='' torch
  if [[ $1 == examples/* ]]; then
    flags=(-x c++ -std=c++17 -Iexamples/matmul)
    if [[ $1 == */torch/* ]]; then
      # As gpu-toolchains.sh asks for it, since the tests use the same copy.
      torch=$(scripts/conda-package.sh pytorch-cpu python=3.11 pybind11 numpy setuptools)
      flags+=(-DTORCH_EXTENSION_NAME=matmul_torch)
      for flag in "$torch"/include{,/python3.11} \
        "$torch"/lib/python3.11/site-packages/torch/include{,/torch/csrc/api/include}; do
        flags+=(-isystem "$flag")
      done
    fi
  else
    eval "flags=($(jq -r --arg file "$PWD/$1" 'first(.[] | select(.file == $file)).command |
      sub("^[^ ]+ "; "") | sub(" -o .*"; "")' build-lint/compile_commands.json))"
    # libstdc++ 12 calls a function in std::stable_sort that it has itself marked deprecated.
    flags+=(-Wno-unknown-warning-option -Wno-deprecated-declarations)
    # By default the analyzer takes most of the time, on paths through the standard library.
    for flag in -analyzer-config max-nodes=10000; do flags+=(-Xclang "$flag"); done
  fi
  # conda's build would look for the headers of conda's own system.
  flags+=(--sysroot=/ --target="$(g++ -dumpmachine)")
  [[ $1 != tests/* && $1 != examples/* ]] || checks=$(sed -n 's/^Checks: //p' tests/.clang-tidy)
  # Huge pages for its heap save clang-tidy about a seventh of its time.
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
    "$CLANG_TIDY" --quiet --config-file=.clang-tidy --checks="$checks" "$2" -- "${flags[@]}" 2>&1
}

check_batch() {
  local folder report file status=0 earned=()
  # Taken first, in case a file is saved meanwhile.
  for file in "$@"; do earned+=("$(stamp_of "$file")"); done
  if (($# == 1)); then
    report=$(tidy "$1" "$1") || status=1
  else
    # The analyzer looks into included sources only from a file of this name.
    folder=$(mktemp -d)
    for file in "$@"; do echo "#include \"$PWD/$file\"  // NOLINT(bugprone-suspicious-include)"; done \
      >"$folder/UnifiedSource.cpp"
    report=$(tidy "$1" "$folder/UnifiedSource.cpp") || status=1
    rm -r "$folder"
  fi
  if ((status)); then
    grep -v ' generated\.$' <<<"$report"
    return 1
  fi
  mkdir -p "$stamps"
  touch "${earned[@]}"
}

# Reads paths, and prints a line for each batch, the largest first.
make_batches() {
  awk '{
    group = $0
    if (group !~ /^(examples|tests\/(programs|fuzz)|bench|hardware-kit)\/|rigs\/paths/) sub("/[^/]*$", "", group)
    size[group]++; files[group] = files[group] " " $0
  } END { for (group in files) print size[group] files[group] }' | sort -rn | cut -d ' ' -f 2-
}

settings=$({ "$CLANG_TIDY" --version && cat .clang-tidy tests/.clang-tidy CMakeLists.txt; } | sha256sum)
if [[ ${1-} == --batch ]]; then
  check_batch "${@:2}"
else
  for file in "$@"; do [[ -e $(stamp_of "$file") ]] || echo "$file"; done |
    make_batches | xargs -r -L 1 -P "$(nproc)" "$0" --batch
fi
