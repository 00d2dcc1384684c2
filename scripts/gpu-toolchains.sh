#!/usr/bin/env bash
# Usage: eval "$(gpu-toolchains.sh [nvcc])"
# Prints the variables that tell tests where the GPU toolchains are, and installs from conda-forge
# those that are missing. One that cannot be had is left unset. hipcc comes from install-packages.sh.
set -uo pipefail
cd "$(dirname "$0")" || exit

# Usage: offer VARIABLE PROGRAM PACKAGE...
offer() {
  local prefix
  prefix=$(./conda-package.sh "${@:3}") && printf 'export %s=%q\n' "$1" "$prefix/bin/$2"
}

if [[ -x /usr/local/cuda/bin/nvcc ]]; then
  echo 'export HEDDLE_TEST_NVCC=/usr/local/cuda/bin/nvcc'
else
  offer HEDDLE_TEST_NVCC nvcc cuda-nvcc-impl 'cuda-version>=13'
fi
[[ ${1-} != nvcc ]] || exit 0
offer HEDDLE_TEST_CUOBJDUMP cuobjdump cuda-cuobjdump
offer HEDDLE_TEST_COMPUTE_SANITIZER compute-sanitizer cuda-sanitizer-api
offer HEDDLE_TEST_TORCH_PYTHON python pytorch-cpu python=3.11 pybind11 numpy setuptools
offer HEDDLE_TEST_NEW_CMAKE cmake cmake
