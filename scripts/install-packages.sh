#!/usr/bin/env bash
# Usage: install-packages.sh GROUP...
# Installs those packages of the named groups that are missing. packages.sh has the groups.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

names=$(for group in "$@"; do packages_of "$group" || exit; done)
mapfile -t missing < <(missing_packages <<<"$names")
((${#missing[@]})) || exit 0

echo "Installing: ${missing[*]}"
as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >/dev/null
