#!/usr/bin/env bash
# Usage: lint-javascript.sh FILE...
# Runs ESLint on scripts for a browser, and checks the types that their JSDoc comments give.
set -euo pipefail

modules=$("$(dirname "$0")/npm-install.sh" npm-linters eslint@9.39.1 typescript@5.9.3)/node_modules
status=0
NODE_PATH=$modules "$modules/.bin/eslint" --max-warnings 0 "$@" || status=1
"$modules/.bin/tsc" --noEmit --allowJs --checkJs --strict --skipLibCheck --module es2022 \
  --target es2022 --lib es2022,dom,dom.iterable "$@" || status=1
exit $status
