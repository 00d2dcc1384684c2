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
exec "$(dirname "$0")/npm-install.sh" npm-clients "${clients[@]}"
