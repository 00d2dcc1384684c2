#!/usr/bin/env bash
# Usage: conda-package.sh PACKAGE [COMPANION...]
# Prints the folder in the user's cache that has PACKAGE, installed from conda-forge if need be,
# together with its companions.
set -euo pipefail

package=$1
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/heddle-development/$package
# Two make targets may ask at once.
mkdir -p "${prefix%/*}"
exec 9>"${prefix%/*}/conda.lock"
flock 9
if ! compgen -G "$prefix/conda-meta/$package-*.json" >/dev/null; then
  installer=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "There is no micromamba or conda to get $package with" >&2
    exit 1
  }
  echo "Installing from conda-forge: $package" >&2
  log=$("$installer" create -y -p "$prefix" --override-channels -c conda-forge "$@" 2>&1) || {
    echo "$log" >&2
    exit 1
  }
fi
echo "$prefix"
