#!/usr/bin/env bash
# Runs tests under ASan and UBSan: the unit tests, and build/'s system tests on a sanitized heddle.
set -euo pipefail
cd "$(dirname "$0")/.."

reports=build-sanitize/reports
rm -rf $reports
mkdir -m 1777 $reports

status=0
ASAN_OPTIONS=handle_sigill=1 BUILD=build-sanitize scripts/test.sh basic --label-regex unit || status=1
HEDDLE_TEST_PROGRAM=$PWD/build-sanitize/heddle scripts/test.sh integration --label-regex sanitized || status=1
if compgen -G "$reports/*" >/dev/null; then
  head -v -n 40 $reports/*
  status=1
fi
exit $status
