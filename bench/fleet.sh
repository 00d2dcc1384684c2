#!/usr/bin/env bash
# Usage: fleet.sh HEDDLE
# Part of run.sh, which gives it a folder, a private network and `medians`. It times the scheduler
# and, as root, a job over SSH.
set -euo pipefail
heddle=$1
scripts=$(dirname "$0")/../scripts

echo '| Simulation | Time |'
echo '|---|---|'
for _ in 1 2 3 4 5; do "$(dirname "$heddle")/fleet_simulation"; done | sort -n |
  awk 'NR == 3 { printf "| 10,000 jobs on 500 hosts | %.2f s |\n", $1 }'
((EUID == 0)) || exit 0

"$scripts/sshd-rig.sh" "$PWD/lab" 127.0.1.1 2>sshd.log &
sshd=$!
trap 'kill -9 $sshd' EXIT
until grep -q listening sshd.log; do kill -0 $sshd && sleep 0.05; done
echo "hosts: {lab: {ssh: lab, ssh-args: [-F, lab/config], labels: lab, isolation: none}}" >config.yml
mkdir -p project/.github/workflows
cd project
git init -q

time_job() {
  echo "{on: push, jobs: {test: {runs-on: lab, steps: [run: $2]}}}" >.github/workflows/main.yml
  medians "ssh -F ../lab/config lab $2" "$heddle run --config ../config.yml" |
    awk -v title="$1" '{ printf "| %s | %.0f ms | %.0f ms | %.1f |\n", title, $1 * 1000, $2 * 1000, $2 / $1 }'
}

echo
echo '| Over SSH | ssh | heddle | heddle over ssh |'
echo '|---|---|---|---|'
time_job 'one job, one step' 'echo step'
time_job 'a step that prints a million lines' 'seq 1000000'
