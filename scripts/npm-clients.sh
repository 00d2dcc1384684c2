#!/usr/bin/env bash
# Prints the folder in the user's cache that has the clients of the cache and artifact service,
# installed from npm if need be. Each goes by its package and major version, such as "cache4".
set -euo pipefail

clients=(
  cache3@npm:@actions/cache@3.3.0
  cache4@npm:@actions/cache@4.1.0
  cache6@npm:@actions/cache@6.3.0
  artifact2@npm:@actions/artifact@2.3.2
  artifact6@npm:@actions/artifact@6.3.1
)
folder=${XDG_CACHE_HOME:-$HOME/.cache}/heddle-development/npm-clients
if [[ $(cat "$folder/installed" 2>/dev/null) != "${clients[*]}" ]]; then
  command -v npm >/dev/null || {
    echo "There is no npm to get @actions/cache and @actions/artifact with" >&2
    exit 1
  }
  echo "Installing from npm: @actions/cache and @actions/artifact" >&2
  rm -rf "$folder" && mkdir -p "$folder"
  log=$(npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --no-package-lock \
    "${clients[@]}" 2>&1) || {
    echo "$log" >&2
    exit 1
  }
  echo "${clients[*]}" >"$folder/installed"
fi
echo "$folder"
