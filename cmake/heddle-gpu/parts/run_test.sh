#!/bin/sh
# Usage: run_test.sh CUDA|HIP|CPU plain|valgrind|compute-sanitizer COMMAND...
# Runs a test on the GPUs that CTest gave it. Under a checker, COMMAND starts with the checker, and
# the test passes only if the checker reports on the program and finds nothing.
set -u
backend=$1 checker=$2
shift 2

fail() {
  echo "HeddleGpu: $*" >&2
  exit 1
}

# A resource id is an index into the visible GPUs, which under a lease are not all of the machine's.
# Only one variable is narrowed, because frameworks refuse several. For HIP that is the first
# variable in the loop that is set, or else HIP_VISIBLE_DEVICES. The HIP and CUDA variables index
# the GPUs that ROCR_VISIBLE_DEVICES leaves.
variable=CUDA_VISIBLE_DEVICES
if [ "$backend" = HIP ]; then
  for variable in HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES; do
    printenv "$variable" >/dev/null && break
  done
fi
devices='' group=0
while [ "$group" -lt "${CTEST_RESOURCE_GROUP_COUNT:-0}" ]; do
  id=$(printenv "CTEST_RESOURCE_GROUP_${group}_GPUS" | sed 's/^id:\([^,]*\),.*/\1/')
  group=$((group + 1))
  case $id in
    '') continue ;;
    *[!0-9]*) fail "the resource spec has a GPU with the id \"$id\". Number the GPUs from 0." ;;
  esac
  device=$id
  if visible=$(printenv "$variable"); then
    device=$(echo "$visible," | cut -d, -f "$((id + 1))")
    [ -n "$device" ] ||
      fail "the resource spec has a GPU $id, and $variable is \"$visible\". List only visible GPUs."
  fi
  case ,$devices, in
    *,"$device",*) ;;
    *) devices=${devices:+$devices,}$device ;;
  esac
done
if [ -n "$devices" ]; then
  # HIP ignores CUDA_VISIBLE_DEVICES next to its own variable, and vLLM refuses two that differ. An
  # empty value is kept, because it hides NVIDIA's GPUs.
  [ "$variable" = HIP_VISIBLE_DEVICES ] && [ -n "${CUDA_VISIBLE_DEVICES-}" ] && unset CUDA_VISIBLE_DEVICES
  export "$variable=$devices"
fi

[ "$checker" = plain ] && exec "$@"

command -v "$1" >/dev/null || fail "not checked: there is no $1. Install it, and put it on PATH."
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
{
  "$@" 2>&1
  echo $? >"$scratch/status"
} | tee "$scratch/log"

has() { grep -Eq "==+ $1" "$scratch/log"; }
if has '.*(before first instrumented API call|No attachable process|Internal Sanitizer Error)' ||
  ! has '(ERROR|RACECHECK) SUMMARY: '; then
  fail "not checked: $checker never attached to the program, or did not see it end."
fi
# The exit code misses racecheck's warnings, and findings in a child process.
has '(ERROR|RACECHECK) SUMMARY: [1-9]' && fail "$checker has findings."
exit "$(cat "$scratch/status")"
