#!/usr/bin/env bash
# Measures the processor time of runs that wait. bench/run.sh starts this, in a scratch folder of its
# own. WAITERS and WINDOW set how many runs wait, and for how many seconds they are watched.
set -euo pipefail
heddle=$1
waiters=${WAITERS:-100}
window=${WINDOW:-20}
export LC_ALL=C
mkdir -p .github/workflows

family_of() {
  local pid
  for pid in "$@"; do
    echo "$pid"
    # shellcheck disable=SC2046 # a list of numbers
    family_of $(cat /proc/"$pid"/task/*/children)
  done
}

# The scheduler's own count, which unlike the ticks of /proc/PID/stat misses no short wake-up.
nanoseconds_of() {
  local pid
  for pid in "$@"; do cat /proc/"$pid"/task/*/schedstat; done | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

# Usage: measure TITLE SLOTS JOB_KEYS
measure() {
  local holder pids=() processes before after
  echo "hosts: {local: {slots: $2, gpus: [{id: GPU-bench, model: H100}]}}" >config.yml
  echo "{on: push, jobs: {work: {$3, steps: [{run: echo holding; sleep 3600}]}}}" >.github/workflows/work.yml
  rm -f ../waiting-*.log
  "$heddle" run --config config.yml >../waiting-0.log &
  holder=$!
  until grep -qs '] holding' ../waiting-0.log; do sleep 0.1; done
  for ((run = 1; run <= waiters; run++)); do
    "$heddle" run --config config.yml >"../waiting-$run.log" &
    pids+=($!)
    until grep -qsE 'waiting for|pending in' "../waiting-$run.log"; do sleep 0.01; done
  done
  sleep 2
  mapfile -t processes < <(family_of "${pids[@]}")
  before=$(nanoseconds_of "${processes[@]}")
  sleep "$window"
  after=$(nanoseconds_of "${processes[@]}")
  kill "${pids[@]}" "$holder"
  wait
  awk -v title="$1" -v spent=$((after - before)) -v window="$window" \
    'BEGIN { printf "| %s | %.2f%% |\n", title, spent / 1e7 / window }'
}

echo "| $waiters runs wait for | Of one core, together |"
echo '|---|---|'
measure 'a GPU' 8 'runs-on: gpu'
measure 'a slot' 1 'runs-on: ubuntu-latest'
measure 'their concurrency group' 8 'runs-on: ubuntu-latest, concurrency: {group: work, queue: max}'
