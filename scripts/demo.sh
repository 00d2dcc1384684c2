#!/usr/bin/env bash
# Runs the example workflow. It is this project's own, so it may run unconfined where it must.
set -euo pipefail
cd "$(dirname "$0")/.."

if bwrap --ro-bind / / --dev /dev --proc /proc --unshare-pid true 2>/dev/null; then
  exec build/heddle run -C examples/matmul
fi
build/heddle run -C examples/matmul --isolation none
echo "The demo ran unconfined, because the sandbox cannot start here. build/heddle doctor says why."
