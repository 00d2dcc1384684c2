#!/bin/sh
# Usage: explain_torch_header.sh TARGET CUDA|ROCm TORCH_VERSION PYTHON COMPILER...
# Runs the compiler for an extension whose PyTorch was not built for the extension's GPU back end.
# If the compiler fails on a header that only such a build of PyTorch has, explains why. Only the
# compiler knows which headers a source needs, so this cannot be checked earlier.
set -u
target=$1 platform=$2 version=$3 python=$4
shift 4

{ errors=$("$@" 2>&1 >&3 3>&-); } 3>&1
status=$?
[ -z "$errors" ] || printf '%s\n' "$errors" >&2
[ "$status" -eq 0 ] && exit

# GCC says `NAME: No such file`, in any language, and Clang `'NAME' file not found`. A header that
# was found is named by its whole path.
name='((c10|ATen|torch)/([a-z0-9_]+/)*(cuda|hip|cudnn|miopen)|THC|THH)/[A-Za-z0-9_/]+\.(h|hpp|cuh)'
header=$(printf '%s\n' "$errors" | grep -aoE " $name ?:|'$name' file not found" | grep -oE "$name" | head -n 1)
[ -z "$header" ] || cat >&2 <<END
HeddleGpu: $target needs a $platform build of PyTorch. $python has PyTorch $version, which is not one, and so lacks $header.
Install a $platform build there (https://pytorch.org/get-started/locally/) or choose a Python that has one, and configure in a new build folder. Building needs no GPU.
END
exit "$status"
