#!/usr/bin/env bash
# Times checkouts, the sandbox, containers and artifacts. bench/run.sh starts this, in a scratch
# folder of its own, and exports `medians` and `commit_all`.
set -euo pipefail
heddle=$1 scripts=$(dirname "$0")/../scripts rig=$PWD/rig
act=("$ACT" push -P ubuntu-latest=-self-hosted --action-offline-mode --container-daemon-socket - --no-cache-server)

# Usage: new_project NAME STEP...
new_project() {
  mkdir -p "$rig/../$1/.github/workflows" && cd "$rig/../$1"
  printf 'on: push\njobs:\n  work:\n    runs-on: ubuntu-latest\n    steps:\n' >.github/workflows/work.yml
  printf '      - %s\n' "${@:2}" >>.github/workflows/work.yml
}

mkdir "$rig"
new_project large 'uses: actions/checkout@v4' 'run: test -e src/499/99.c'
mkdir -p src/{0..499}
awk 'BEGIN { for (n = 0; n < 50000; n++) {
  file = "src/" int(n / 100) "/" n % 100 ".c"
  for (line = 0; line < 40; line++) print "int f" n "_" line "(void) { return " int(rand() * 1e9) "; }" > file
  close(file) } }'
commit_all
git gc --quiet
echo '| Work | heddle | act | heddle over act |'
echo '|---|---|---|---|'
WARMUP=0 RUNS=3 medians "$heddle run" "${act[*]}" |
  awk '{ printf "| checking out 50,000 files | %.2f s | %.2f s | %.2f |\n", $1, $2, $1 / $2 }'

places=("the host|-P ubuntu-latest=-self-hosted" "the sandbox|")
if [[ -n $IMAGES ]]; then
  "$scripts/podman-rig.sh" "$rig" "$IMAGES"
  export CONTAINERS_CONF=$rig/containers.conf CONTAINERS_STORAGE_CONF=$rig/storage.conf
  places+=("a container|-P ubuntu-latest=localhost/debian")
fi
new_project one 'run: echo step'
commit_all
steps=()
for ((step = 0; step < 501; step++)); do steps+=('run: echo step'); done
new_project many "${steps[@]}"
commit_all
echo
echo '| In | A job of one step | Each further step | Over the host |'
echo '|---|---|---|---|'
for place in "${places[@]}"; do
  echo "${place%|*}|$(RUNS=5 medians "$heddle run -C $rig/../one ${place#*|}" "$heddle run ${place#*|}" | tr ' ' '|')"
done | awk -F'|' '{ step = ($3 - $2) / 500; if (NR == 1) host = step
  printf "| %s | %.0f ms | %.2f ms | %.2f |\n", $1, $2 * 1000, step * 1000, step / host }'
umount "$rig/graph/overlay" 2>/dev/null || true

new_project artifact 'run: head -c 1000000000 /dev/urandom > data' '{uses: actions/upload-artifact@v4, with: {path: data}}' \
  '{uses: actions/download-artifact@v4, with: {name: artifact, path: back}}' 'run: cmp data back/data'
commit_all
/usr/bin/time -o memory -f %M "$heddle" run >/dev/null
echo
echo "A 1 GB artifact, up and down: $(($(<memory) / 1024)) MB in the largest process."
