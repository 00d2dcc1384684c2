#!/usr/bin/env bash
# Usage: tidy.sh FILE...
# Runs clang-tidy on those that have not passed before with the same configuration, flags and content
# of the file and of every project header that it includes.
#
# Most of its time goes into the standard library's headers, so files of one folder are checked as one
# translation unit, as far as their private names allow.
set -euo pipefail
stamps=${XDG_CACHE_HOME:-$HOME/.cache}/heddle-development/tidy
most_in_a_batch=16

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
      torch=$(scripts/conda-package.sh pytorch-cpu)
      flags+=(-DTORCH_EXTENSION_NAME=matmul_torch)
      for flag in "$torch"/include{,/python3.11} \
        "$torch"/lib/python3.11/site-packages/torch/include{,/torch/csrc/api/include}; do
        flags+=(-isystem "$flag")
      done
    fi
  else
    # libstdc++ 12 calls a function in std::stable_sort that it has itself marked deprecated.
    eval "flags=($(jq -r --arg file "$PWD/$1" 'first(.[] | select(.file == $file)).command |
      sub("^[^ ]+ "; "") | sub(" -o .*"; "")' build/compile_commands.json))"
    flags+=(-Wno-unknown-warning-option -Wno-deprecated-declarations)
    # By default the analyzer takes two thirds of the time, on paths through the standard library.
    for flag in -analyzer-config max-nodes=20000; do flags+=(-Xclang "$flag"); done
  fi
  [[ $1 != tests/* && $1 != examples/* ]] || checks=$(sed -n 's/^Checks: //p' tests/.clang-tidy)
  clang-tidy-19 --quiet --config-file=.clang-tidy --checks="$checks" "$2" -- "${flags[@]}" 2>&1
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
    if [[ $report == *'[clang-diagnostic-error]'* ]]; then
      echo "These do not compile as one, and are checked in halves: $*" >&2
      grep -m 1 -F '[clang-diagnostic-error]' <<<"$report" >&2
      status=0
      check_batch "${@:1:$# / 2}" || status=1
      check_batch "${@:$# / 2 + 1}" || status=1
      return $status
    fi
  fi
  if ((status)); then
    grep -v ' generated\.$' <<<"$report"
    return 1
  fi
  mkdir -p "$stamps"
  touch "${earned[@]}"
}

# Reads paths, and prints a line for each batch. It relies on clang-format's layout, in which
# whatever is declared in a namespace starts its line.
make_batches() {
  awk -v most="$most_in_a_batch" '
  function declared(line) {
    if (line !~ /^[A-Za-z[]/ || line ~ /^(namespace|template|TEST|INSTANTIATE|using [a-z])/) return ""
    sub(/ (:|=) .*|[({;].*| =$/, "", line); sub(/ +$/, "", line); sub(/.*[ &*]/, "", line)
    return line
  }
  {
    file = $0; group = file; sub("/[^/]*$", "", group)
    headers = "cat " group "/*.h 2>/dev/null"
    if (!seen[group]++) {
      while ((headers | getline line) > 0) public[group, declared(line)]
      close(headers)
    }
    split("", names); private = 0; alone = file ~ /^(examples|tests\/programs|bench)\/|support\/paths/
    while ((getline line < file) > 0) {
      if (line == "namespace {") private = 1
      if (line == "}  // namespace") private = 0
      if (line ~ /^#(define|if)/) alone = 1
      if (!private || (name = declared(line)) == "") continue
      names[name]
      if ((group, name) in public) alone = 1
    }
    close(file)
    if (alone) group = file
    for (at = 0; ; at++) {
      batch = group SUBSEP at; fits = size[batch] < most
      for (name in names) if ((batch, name) in taken) fits = 0
      if (fits) break
    }
    for (name in names) taken[batch, name]
    size[batch]++; files[batch] = files[batch] " " file
  } END { for (batch in files) print size[batch] files[batch] }' | sort -rn | cut -d ' ' -f 2-
}

settings=$({ clang-tidy-19 --version && cat .clang-tidy tests/.clang-tidy CMakeLists.txt; } | sha256sum)
if [[ ${1-} == --batch ]]; then
  check_batch "${@:2}"
else
  for file in "$@"; do [[ -e $(stamp_of "$file") ]] || echo "$file"; done |
    make_batches | xargs -r -L 1 -P "$(nproc)" "$0" --batch
fi
