#!/usr/bin/env bash
# Times leases on one declared GPU. bench/run.sh starts this, in a scratch folder of its own.
set -euo pipefail
heddle=$1
export TIMES=$PWD/times LC_ALL=C

echo 'hosts: {local: {slots: 8, mounts: [.], gpus: [{id: GPU-bench, model: H100}]}}' >config.yml
mkdir -p .github/workflows

# Usage: write_workflow LEGS STEP...
write_workflow() {
  printf 'on: push\njobs:\n  work:\n    runs-on: gpu\n    strategy: {matrix: {leg: [%s]}}\n    steps:\n' "$(seq -s, "$1")"
  printf '      - %s\n' "${@:2}"
} >.github/workflows/work.yml

# The median time, in ms, from one holder's last command to the next one's first.
median_gap() {
  awk 'NR > 1 { print ($1 - end) * 1000 } { end = $2 }' "$TIMES" | sort -n |
    awk '{ gap[NR] = $1 } END { printf "%.1f", gap[int((NR + 1) / 2)] }'
  rm "$TIMES"
}

# Usage: queue_up COMMAND...; eight at a time, 48 in all.
queue_up() {
  seq 48 | xargs -P 8 -I{} "$@" bash hold.sh 2>/dev/null
}

seconds_of_run() {
  local start=$EPOCHREALTIME
  "$heddle" run --config config.yml >/dev/null
  awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { printf "%.2f", end - start }'
}

# shellcheck disable=SC2016 # for the holder's shell to expand
hold='start=$EPOCHREALTIME; sleep 0.05; echo $start $EPOCHREALTIME >>"$TIMES"'
echo "$hold" >hold.sh
queue_up flock floor.lock
floor=$(median_gap)
queue_up "$heddle" lease --config config.yml --
between_commands=$(median_gap)
write_workflow 24 "run: $hold"
"$heddle" run --config config.yml >/dev/null &
other_run=$!
"$heddle" run --config config.yml >/dev/null
wait "$other_run"
between_jobs=$(median_gap)

echo '| A freed GPU reaches | flock | heddle | heddle over flock |'
echo '|---|---|---|---|'
printf '%s|%s\n' 'the next job, of two runs' "$between_jobs" 'the next heddle lease' "$between_commands" |
  awk -F'|' -v floor="$floor" '{ printf "| %s | %s ms | %s ms | %.1f |\n", $1, floor, $2, $2 / floor }'

write_workflow 8 'run: sleep 2' '{name: Test, run: sleep 0.2}'
throughout=$(seconds_of_run)
echo 'jobs: {work: {gpu-steps: [Test]}}' >.github/heddle.yml
in_span=$(seconds_of_run)
echo
echo '| Work | Without gpu-steps | With | Without over with |'
echo '|---|---|---|---|'
awk -v without="$throughout" -v with="$in_span" 'BEGIN {
  printf "| 8 jobs: 2 s of build, 0.2 s of test | %s s | %s s | %.1f |\n", without, with, without / with }'
