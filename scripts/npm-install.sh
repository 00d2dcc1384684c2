#!/usr/bin/env bash
# Usage: npm-install.sh NAME PACKAGE...
# Prints a folder of that name in the user's cache, which has those packages, installed from npm if
# need be.
set -euo pipefail

folder=${XDG_CACHE_HOME:-$HOME/.cache}/heddle-development/$1
shift
if [[ $(cat "$folder/installed" 2>/dev/null) != "$*" ]]; then
  command -v npm >/dev/null || {
    echo "There is no npm to get these with: $*" >&2
    exit 1
  }
  echo "Installing from npm: $*" >&2
  rm -rf "$folder" && mkdir -p "$folder"
  log=$(npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --no-package-lock \
    "$@" 2>&1) || {
    echo "$log" >&2
    exit 1
  }
  echo "$*" >"$folder/installed"
fi
echo "$folder"
