#!/usr/bin/env bash
# Checks the layout of all C++ and runs clang-tidy and shellcheck. With --format, fixes the layout.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

if [[ ${1-} == --format ]]; then
  files '*.cpp' '*.h' '*.cu' | xargs -0 clang-format-19 -i
  exit
fi

status=0
files '*.py' | xargs -0 "$(scripts/conda-tool.sh ruff ruff)" check --quiet --no-cache --line-length 100 || status=1
files '*.py' ':!*_test.py' ':!tests' |
  xargs -0 "$(scripts/conda-tool.sh mypy mypy)" --strict --ignore-missing-imports --cache-dir build/mypy || status=1
files '*.cpp' '*.h' '*.cu' | xargs -0 clang-format-19 --dry-run -Werror || status=1
files '*.sh' .ci/run | xargs -0 shellcheck || status=1
files 'src/*.js' | xargs -0 scripts/lint-javascript.sh || status=1
# The kernel is also plain C++; the example's other .cu file needs a vendor's compiler.
files '*.cpp' '*/mul_mat.cu' | xargs -0 scripts/tidy.sh || status=1
exit $status
