#!/usr/bin/env bash
# Runs the tests in $BUILD (build/) and ends with "N passed, N failed". Arguments go to ctest.
# With NO_SKIPS set, a test that is skipped counts as failed.
# LEFT_OUT is a pattern for the names of tests not to run.
# The suites named CudaTorch... are left out, unless the first argument is --cuda-torch: that installs
# the CUDA build of PyTorch that they need, and runs them alone.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
build=${BUILD:-build}

cuda_torch='^([^.]*/)?CudaTorch'
selection=(--exclude-regex "$cuda_torch${LEFT_OUT:+|$LEFT_OUT}")
if [[ ${1-} == --cuda-torch ]]; then
  shift
  selection=(--tests-regex "$cuda_torch")
  # Without the override, conda offers a CUDA build only on a machine that has the driver.
  prefix=$(CONDA_OVERRIDE_CUDA=13.0 scripts/conda-package.sh pytorch 'pytorch=*=cuda*' pybind11 numpy setuptools) ||
    exit
  export HEDDLE_TEST_CUDA_TORCH_PYTHON=$prefix/bin/python
  eval "$(scripts/gpu-toolchains.sh)"
elif [[ $* != "--label-regex unit" ]]; then
  HEDDLE_TEST_PWSH=$(scripts/conda-tool.sh pwsh powershell)
  HEDDLE_TEST_SCCACHE=$(scripts/conda-tool.sh sccache sccache)
  HEDDLE_TEST_MOTO=$(scripts/conda-tool.sh moto_server moto)
  HEDDLE_TEST_NPM_CLIENTS=$(scripts/npm-clients.sh)
  HEDDLE_TEST_IMAGES=$(scripts/test-images.sh)
  export HEDDLE_TEST_PWSH HEDDLE_TEST_SCCACHE HEDDLE_TEST_MOTO HEDDLE_TEST_NPM_CLIENTS HEDDLE_TEST_IMAGES
  eval "$(scripts/gpu-toolchains.sh)"
fi

wrapper=(scripts/isolated.sh)
if ! scripts/isolated.sh true; then
  echo "Cannot make a private network here; the tests that need one are skipped."
  wrapper=()
fi

log=$build/ctest.log
"${wrapper[@]}" ctest --test-dir "$build" --parallel "$(($(nproc) * 2))" --timeout 240 --no-tests=error \
  --output-on-failure "${selection[@]}" "$@" | tee "$log" |
  grep -Ev '^ +Start +[0-9]+:|Test +#[0-9]+: .* Passed '
status=${PIPESTATUS[0]}

total=$(grep -Ec 'Test +#[0-9]+: ' "$log")
passed=$(grep -Ec 'Test +#[0-9]+: .* Passed ' "$log")
skipped=$(grep -Ec 'Test +#[0-9]+: .*\*\*\*Skipped ' "$log")
if ((skipped)); then
  echo "Why tests were skipped:"
  grep -ho 'skipped: .*' "$build"/Testing/Temporary/LastTest.log | sort | uniq -c
  [[ -z ${NO_SKIPS-} ]] || skipped=0
fi
failed=$((total - passed - skipped))
echo "$passed passed, $failed failed$( ((skipped)) && echo ", $skipped skipped")"
((status == 0 && failed == 0))
