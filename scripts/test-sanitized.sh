#!/usr/bin/env bash
# Runs the tests under ASan and UBSan: the unit tests, and build/'s system tests on a sanitized heddle.
set -euo pipefail
cd "$(dirname "$0")/.."

# These spend their time in other programs, or measure heddle's memory.
left_out='^(CMake|Examples|Demo|Packages|OwnWorkflow|RentedExample|Ec2Script|SetupPython|CcacheAction|Toolkit/)'
left_out+='|TakesLittleMemory|^(HardwareKit|SlurmAccounting)'
# These repeat what others do, in further places or hundreds of times.
left_out+='|^(Killing/Crash|Storm|Fleet/SharedCases|Shards/ConformanceInAContainer|FleetSimulation|Catalyst|Docs)'
left_out+='|^Engines/.*/(docker|rootless)|AThousandDeliveries'

cmake --preset sanitize --log-level=WARNING >/dev/null
cmake --build build-sanitize --target heddle unit_tests
reports=build-sanitize/reports
rm -rf $reports
mkdir -m 1777 $reports

status=0
ASAN_OPTIONS=handle_sigill=1 BUILD=build-sanitize scripts/test.sh --label-regex unit || status=1
HEDDLE_TEST_PROGRAM=$PWD/build-sanitize/heddle LEFT_OUT=$left_out scripts/test.sh --label-regex system || status=1
if compgen -G "$reports/*" >/dev/null; then
  head -v -n 40 $reports/*
  status=1
fi
exit $status
