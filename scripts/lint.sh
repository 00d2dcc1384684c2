#!/usr/bin/env bash
# Runs every linter. With --format, fixes the layout of all C++.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

if [[ ${1-} == --format ]]; then
  files '*.cpp' '*.h' '*.cu' | xargs -0 clang-format-19 -i
  exit
fi

ruff=$(scripts/conda-tool.sh ruff ruff) || exit
mypy=$(scripts/conda-tool.sh mypy mypy) || exit
# From version 22 on, the checks pass over system headers, which took four fifths of their time.
# clang-22 has the compiler's own headers.
CLANG_TIDY=$(scripts/conda-package.sh clang-tools clang-tools=22 clang-22 libclang13=22)/bin/clang-tidy || exit
export CLANG_TIDY

status=0
files '*.py' | xargs -0 "$ruff" check --quiet --no-cache --line-length 100 || status=1
{ files '*.py' ':!*_test.py' ':!tests' && files 'tests/cases/*.py'; } |
  xargs -0 "$mypy" --strict --ignore-missing-imports --cache-dir build-lint/mypy || status=1
files '*.cpp' '*.h' '*.cu' | xargs -0 clang-format-19 --dry-run -Werror || status=1
files '*.sh' .ci/run | xargs -0 shellcheck --external-sources || status=1
files 'src/*.js' | xargs -0 scripts/lint-javascript.sh || status=1
# The kernel is also plain C++; the example's other .cu file needs a vendor's compiler.
files '*.cpp' '*/mul_mat.cu' | xargs -0 scripts/tidy.sh || status=1
exit $status
