#!/usr/bin/env bash
# Times the reading of results, and the history. bench/run.sh starts this, in a scratch folder.
set -euo pipefail
heddle=$1
export XDG_STATE_HOME=$PWD/../state-$$ LOG=$PWD/../log-$$ LC_ALL=C
run="$heddle run -P ubuntu-latest=-self-hosted"

mkdir -p .github/workflows
# shellcheck disable=SC2016 # the step expands it
printf 'on: push\njobs:\n  work:\n    runs-on: ubuntu-latest\n    steps: [run: cat "$LOG"]\n' \
  >.github/workflows/work.yml
commit_all

# Usage: time_reading TITLE
time_reading() {
  medians --prepare "rm -rf $XDG_STATE_HOME" "$run --no-results" "$run" |
    awk -v title="$1" '{ printf "| %s | %.0f ms | %.0f ms | %.2f |\n", title, $1 * 1000, $2 * 1000, $2 / $1 }'
}

echo '| A million lines of | With --no-results | Read | Read over not |'
echo '|---|---|---|---|'
seq 1000000 >"$LOG"
time_reading 'numbers'
seq -f '[%.0f/1000000] Building CUDA object src/CMakeFiles/ops.dir/op.cu.o' 1000000 >"$LOG"
time_reading 'a build'
awk '{
  if ($1 % 1000 == 0) printf "src/op%d.cu:%d:7: warning: unused variable [-Wunused-variable]\n", $1 % 7, $1 % 9000
  else if ($1 % 100 == 0) printf "[       OK ] Kernels.Case%d (3 ms)\n", $1
  else printf "[%d/1000000] Building CUDA object src/CMakeFiles/ops.dir/op%d.cu.o\n", $1, $1
}' <(seq 1000000) >"$LOG"
time_reading 'a build, with 10,000 tests and 1,000 warnings'

rm -rf "$XDG_STATE_HOME"
echo step >"$LOG"
$run >/dev/null
runs=$(echo "$XDG_STATE_HOME"/heddle/runs/*)
repeat_run "$runs" 10000

echo
echo '| Over 10,000 runs | ls of their folder | heddle | heddle over ls |'
echo '|---|---|---|---|'
# Usage: time_listing TITLE ARGUMENTS [HYPERFINE_FLAG...]
time_listing() {
  medians "${@:3}" "ls $runs" "$heddle $2" |
    awk -v title="$1" '{ printf "| %s | %.1f ms | %.1f ms | %.1f |\n", title, $1 * 1000, $2 * 1000, $2 / $1 }'
}
time_listing 'runs, with no index yet' runs --prepare "rm -f $runs/index.sqlite"
time_listing 'runs' runs
time_listing 'runs, with a filter that none passes' 'runs --status failure'
RUNS=3 time_listing 'rebuilding the whole index' 'gc --dry-run' --prepare "rm -f $runs/index.sqlite"
