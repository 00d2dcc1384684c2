#!/usr/bin/env bash
# Usage: conda-tool.sh PROGRAM PACKAGE
# Prints the path of PROGRAM: the one on PATH, or else one installed from conda-forge into the
# user's cache. Fails if there is neither.
set -euo pipefail
program=$1 package=$2
command -v "$program" && exit

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/heddle-development/$package
if [[ ! -x $prefix/bin/$program ]]; then
  installer=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "$program is not installed, and there is no micromamba or conda to get it with" >&2
    exit 1
  }
  echo "Installing from conda-forge: $package" >&2
  log=$("$installer" create -y -p "$prefix" --override-channels -c conda-forge "$package" 2>&1) || {
    echo "$log" >&2
    exit 1
  }
fi
echo "$prefix/bin/$program"
