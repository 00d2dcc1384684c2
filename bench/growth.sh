#!/usr/bin/env bash
# Times ten times the work against the work, and what long lines and secrets cost. bench/run.sh starts
# this, in a scratch folder.
set -euo pipefail
heddle=$1
export XDG_STATE_HOME=$PWD/state LC_ALL=C
flags='-P ubuntu-latest=-self-hosted'

# Usage: project NAME LEGS STEPS SCRIPT
project() {
  mkdir -p "$1/.github/workflows"
  write_workflow "$2" "$3" "$4" >"$1/.github/workflows/work.yml"
  (cd "$1" && commit_all)
}
# Usage: row TITLE HYPERFINE_ARGUMENT...
row() {
  medians "${@:2}" |
    awk -v title="$1" '{ printf "| %s | %.0f ms | %.0f ms | %.1f |\n", title, $1 * 1000, $2 * 1000, $2 / $1 }'
}

for scale in 1 10; do
  project "steps$scale" 1 $((200 * scale)) 'echo step'
  project "legs$scale" $((25 * scale)) 1 'echo step'
  project "lines$scale" 1 1 "seq -f 'line %.0f' $((300000 * scale))"
  mkdir -p "files$scale/.github/workflows" "checked$scale/.github/workflows"
  for ((folder = 0; folder < 20 * scale; folder++)); do
    mkdir "files$scale/$folder"
    seq $((folder * 100)) $((folder * 100 + 99)) | split -l 1 - "files$scale/$folder/"
  done
  for ((copy = 0; copy < 100 * scale; copy++)); do
    cp "$(dirname "$0")/sample-workflow.yml" "checked$scale/.github/workflows/$copy.yml"
  done
  { write_workflow 1 1 'echo step' && echo '      - uses: actions/checkout@v4'; } >"files$scale/.github/workflows/work.yml"
  (cd "files$scale" && commit_all && git gc -q)
  project "history$scale" 1 1 'echo step'
  # shellcheck disable=SC2086 # the flags are meant to split
  XDG_STATE_HOME=$PWD/past$scale "$heddle" run -C "history$scale" $flags >/dev/null
  repeat_run "past$scale"/heddle/runs/* $((1000 * scale))
done

echo '| Work | Once | Ten times as much | Ratio |'
echo '|---|---|---|---|'
export RUNS=${RUNS:-5}
row '200 steps' "$heddle run -C steps"{1,10}" $flags"
row '25 legs' "$heddle run -C legs"{1,10}" $flags"
row '300,000 lines' "$heddle run -C lines"{1,10}" $flags"
row 'checking out 2,000 files' "$heddle run -C files"{1,10}" $flags"
row 'checking 100 workflows' "$heddle check -C checked"{1,10}
row 'a run after 1,000 others' "env XDG_STATE_HOME=$PWD/past1 $heddle run -C history1 $flags" \
  "env XDG_STATE_HOME=$PWD/past10 $heddle run -C history10 $flags"

echo
echo '| A million lines of | No secret | 100 secrets | Ratio |'
echo '|---|---|---|---|'
for ((secret = 0; secret < 100; secret++)); do echo "SECRET_$secret=$(openssl rand -base64 24)"; done >secrets
seq 1000000 >numbers.log
seq -f '[%.0f/1000000] Building CUDA object src/CMakeFiles/ops.dir/kernels/mul_mat.cu.o' 1000000 >build.log
for kind in numbers build; do
  project "$kind" 1 1 "cat $PWD/$kind.log"
  row "${kind/build/a build}" --prepare 'rm -rf state' "$heddle run -C $kind $flags"{," --secret-file $PWD/secrets"}
done

echo
project line 1 1 "head -c 300000000 /dev/zero | tr '\\0' x"
# shellcheck disable=SC2086 # the flags are meant to split
/usr/bin/time -f %M "$heddle" run -C line $flags 2>&1 >/dev/null |
  awk '{ printf "One line of 300 MB takes %.0f MB in the largest process.\n", $1 / 1024 }'
