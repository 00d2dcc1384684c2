#!/usr/bin/env bash
# Runs the examples' MUL_MAT workflow: on a free GPU that a toolkit here can compile for, or else on
# the CPU. It ends with the path of the run's report.
set -euo pipefail
cd "$(dirname "$0")/.."
heddle=$PWD/build/heddle project=examples/matmul output=$PWD/build/demo

rm -rf "$output"
mkdir -p "$output"

arch=cpu backend="CPU, which emulates the kernel, because this machine has no free GPU"
free_gpus=$("$heddle" gpus --json | jq -r 'map(select(.state == "free" and .arch > "")) | unique_by(.arch)[] | "\(.arch) \(.model)"')
while read -r candidate model && [[ -n $candidate ]]; do
  [[ $candidate == gfx* ]] && toolkit=HIP || toolkit=CUDA
  if HEDDLE_GPU_ARCHS=$candidate cmake -S "$project" -B "$output/$candidate" --preset "${toolkit,,}" \
    >"$output/$candidate.log" 2>&1; then
    arch=$candidate backend="$toolkit, on $model ($candidate)"
    break
  fi
  backend="CPU, which emulates the kernel, because no $toolkit toolkit here compiles for $candidate: see $output/$candidate.log"
done <<<"$free_gpus"

# No run is ever made on the base branch named here. So there is no baseline, and the noise of a
# busy machine cannot fail the regression gate.
flags=(-W .github/workflows/mul-mat.yml --var "ARCH=$arch" --ref demo --base demo-base)
if ! bwrap --ro-bind / / --dev /dev --proc /proc --unshare-pid true 2>/dev/null; then
  echo "The demo runs unconfined, because the sandbox cannot start here. build/heddle doctor says why."
  flags+=(--isolation none)
fi

status=0
"$heddle" run -C "$project" "${flags[@]}" || status=$?
((status <= 1)) || exit $status # nothing has run
"$heddle" report -C "$project" -o "$output/report.html" >/dev/null
printf '\nBack end: %s\nReport: %s\n' "$backend" "$output/report.html"
exit $status
