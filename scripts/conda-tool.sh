#!/usr/bin/env bash
# Usage: conda-tool.sh PROGRAM PACKAGE
# Prints the path of PROGRAM: the one on PATH, or else one installed from conda-forge into the
# user's cache. Fails if there is neither.
set -euo pipefail
program=$1 package=$2
command -v "$program" && exit

prefix=$("$(dirname "$0")/conda-package.sh" "$package")
echo "$prefix/bin/$program"
