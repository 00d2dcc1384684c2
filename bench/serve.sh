#!/usr/bin/env bash
# Times a webhook's way to its job's first step. bench/run.sh starts this, in a scratch folder.
set -euo pipefail
heddle=$1
export XDG_STATE_HOME=$PWD/state TIMES=$PWD/times HOOK=bench LC_ALL=C

cat >config.yml <<EOF
hosts: {local: {mounts: [.]}}
serve: {repositories: {example/bench: {url: remote, webhook-secret: {env: HOOK}}}}
EOF
mkdir -p remote/.github/workflows
# shellcheck disable=SC2016 # the step expands them
printf 'on: push\njobs:\n  work:\n    runs-on: ubuntu-latest\n    steps: [run: echo $EPOCHREALTIME >"$TIMES"]\n' \
  >remote/.github/workflows/work.yml
(cd remote && commit_all)

"$heddle" serve --config config.yml --listen 127.0.0.1:0 >log &
server=$!
trap 'kill $server && wait $server' EXIT
until grep -q serves log; do kill -0 $server && sleep 0.05; done
url=$(grep -om 1 'http://[0-9.:]*' log)

# Usage: milliseconds_to_step COMMAND...
milliseconds_to_step() {
  rm -f "$TIMES"
  local start=$EPOCHREALTIME
  "$@" >/dev/null
  until [[ -s $TIMES && -z $(ls state/heddle/serve/queue 2>/dev/null) ]]; do sleep 0.1; done
  awk -v start="$start" '{ print ($1 - start) * 1000 }' "$TIMES"
}
median() { sort -n | awk '{ time[NR] = $1 } END { print time[int((NR + 1) / 2)] }'; }

for ((round = 0; round < ${RUNS:-10}; round++)); do
  git -C remote -c user.name=bench -c user.email=bench@example.com commit -q --allow-empty -m "$round"
  body="{\"repository\": {\"full_name\": \"example/bench\"}, \"ref\": \"refs/heads/main\", \"after\": \"$(git -C remote rev-parse HEAD)\"}"
  signature=$(printf %s "$body" | openssl dgst -sha256 -hmac "$HOOK" -r | cut -d ' ' -f 1)
  milliseconds_to_step curl -fsS --noproxy '*' -H 'X-GitHub-Event: push' -H "X-Hub-Signature-256: sha256=$signature" \
    --data-binary "$body" "$url/webhook" >>served
  milliseconds_to_step "$heddle" run -C remote --config ../config.yml >>typed
done
curl -fsS --noproxy '*' -H "Authorization: Bearer $(<state/heddle/serve/token)" "$url/" >/dev/null
sleep 3

echo '| To the first step | From heddle run | From the webhook | Webhook over run | The idle server |'
echo '|---|---|---|---|---|'
awk -v typed="$(median <typed)" -v served="$(median <served)" '/^VmRSS/ {
  printf "| a new commit, in the sandbox | %.0f ms | %.0f ms | %.1f | %.0f MB |\n", typed, served, served / typed, $2 / 1024
}' "/proc/$server/status"
