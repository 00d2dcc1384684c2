#!/usr/bin/env bash
# Usage: fuzz.sh SECONDS [TARGET...]
# Fuzzes each target for that long. An input that finds a fault is saved in tests/fuzz/inputs, where
# the unit tests replay it: mend the fault, and name the file after it.
set -euo pipefail
cd "$(dirname "$0")/.."
inputs=tests/fuzz/inputs

fuzz() {
  local corpus=build-fuzz/corpus/$1 log=build-fuzz/$1.log
  mkdir -p "$corpus"
  case $1 in
    results) cp tests/fixtures/tool-output/* "$corpus" ;;
    workflow) cp examples/matmul/.github/workflows/* "$corpus" ;;
    journal) find tests/fixtures -name journal.jsonl -exec cp --backup=numbered {} "$corpus" \; ;;
    # A record of a worker's event has the fields of its frame.
    protocol) find tests/fixtures -name journal.jsonl -exec cat {} + | split -l 1 -a 4 - "$corpus/record-" ;;
  esac
  if HEDDLE_FUZZ_TARGET=$1 build-fuzz/fuzzer -max_total_time="$seconds" -timeout=10 -max_len=32768 \
    -malloc_limit_mb=512 -artifact_prefix="$inputs/$1/" "$corpus" "$inputs/$1" 2>"$log"; then
    echo "$1: nothing found. $(tail -n 1 "$log")"
  else
    echo "$1: $(grep -E 'runtime error|^SUMMARY|what\(\)|Test unit written' "$log")"$'\n'"See $log"
    return 1
  fi
}

export seconds=$1 inputs
shift
targets=("$@")
(($#)) || mapfile -t targets < <(ls $inputs)
for target in "${targets[@]}"; do
  [[ -d $inputs/$target ]] || { echo "There is no target $target: see $inputs" >&2 && exit 2; }
done
cmake --preset fuzz --log-level=WARNING >/dev/null
cmake --build build-fuzz --target fuzzer
export -f fuzz
# shellcheck disable=SC2016 # for the inner shell
printf '%s\n' "${targets[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$0"'
