#!/usr/bin/env bash
# Usage: test.sh TOOLS [CTEST_ARGUMENT...]
# Runs tests of $BUILD (build/) in a private network, and ends with "N passed, N failed".
# TOOLS says what the tests get: "basic" for nothing, not even root's rights; "integration" for the
# services and the tools of test-tools.sh; "pytorch" for those and a CUDA build of PyTorch.
# With NO_SKIPS set, a test that is skipped counts as failed.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
build=${BUILD:-build} tools=$1
shift

wrapper=()
if [[ $tools != basic ]]; then
  eval "$(scripts/test-tools.sh)"
  wrapper=(scripts/with-services.sh)
fi
if [[ $tools == pytorch ]]; then
  # Without the override, conda offers a CUDA build only on a machine that has the driver.
  prefix=$(CONDA_OVERRIDE_CUDA=13.0 scripts/conda-package.sh pytorch 'pytorch=*=cuda*' pybind11 numpy setuptools) ||
    exit
  export HEDDLE_TEST_CUDA_TORCH_PYTHON=$prefix/bin/python
fi

if [[ $tools == basic ]] && scripts/isolated.sh --unprivileged true; then
  wrapper+=(scripts/isolated.sh --unprivileged)
elif scripts/isolated.sh true; then
  wrapper+=(scripts/isolated.sh)
else
  echo "Cannot make a private network here; the tests that need one are skipped."
fi

# The log of an earlier run, which may belong to root, must never be counted.
log=$build/ctest.log
rm -f "$log" && touch "$log" || exit
"${wrapper[@]}" ctest --test-dir "$build" --parallel "$(($(nproc) * 2))" --timeout 240 --no-tests=error \
  --output-on-failure "$@" | tee "$log" |
  grep -Ev '^ +Start +[0-9]+:|Test +#[0-9]+: .* Passed '
status=$((PIPESTATUS[0] | PIPESTATUS[1]))

total=$(grep -Ec 'Test +#[0-9]+: ' "$log")
passed=$(grep -Ec 'Test +#[0-9]+: .* Passed ' "$log")
skipped=$(grep -Ec 'Test +#[0-9]+: .*\*\*\*Skipped ' "$log")
if ((skipped)); then
  echo "Why tests were skipped:"
  grep -ho 'skipped: .*' "$build"/Testing/Temporary/LastTest.log | sort | uniq -c
  [[ $tools != basic || -z ${NO_SKIPS-} ]] || echo "A test that needs root, a service or a large tool belongs in tests/tiers.cmake."
  [[ -z ${NO_SKIPS-} ]] || skipped=0
fi
failed=$((total - passed - skipped))
echo "$passed passed, $failed failed$( ((skipped)) && echo ", $skipped skipped")"
((status == 0 && failed == 0))
