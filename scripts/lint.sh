#!/usr/bin/env bash
# Checks the layout of all C++ and runs clang-tidy and shellcheck. With --format, fixes the layout.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

if [[ ${1-} == --format ]]; then
  files '*.cpp' '*.h' | xargs -0 clang-format-19 -i
  exit
fi

status=0
files '*.cpp' '*.h' | xargs -0 clang-format-19 --dry-run -Werror || status=1
files '*.sh' .ci/run | xargs -0 shellcheck || status=1
files '*.cpp' | xargs -0 scripts/tidy.sh || status=1
exit $status
