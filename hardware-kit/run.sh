#!/usr/bin/env bash
# Usage: run.sh [FOLDER]
# Tries heddle on this machine's GPUs, in under 8 minutes and with no network, and ends with a table.
# It needs only the driver; a check that needs a further tool is not tried without it. The raw outputs
# go into FOLDER.tar.gz (heddle-hardware-results by default). Exits with 1 if a check has failed.
# shellcheck disable=SC2317 # the checks are called by name
set -uo pipefail

# Each line has a check's function, its limit in seconds and its title. The slow ones come last.
checks='
inventory 30 The inventory agrees with the driver
doctor 60 heddle doctor finds no fault
host 100 A job computes on the host
sandbox 10 A job computes in the sandbox
container 10 A job computes in a container
contention 60 Leases take turns
unleased_work 45 Work without a lease is waited for
killed_holder 60 A killed holder gives its GPU back
span 45 Only the steps of gpu-steps see the GPU
readings 45 Readings show the work
kernels 100 The kernel of the examples is right
copies 100 The copies of the examples are right
sanitizer 120 compute-sanitizer finds the planted write
torch_devices 60 PyTorch sees just the leased GPU
torch_extension 300 The PyTorch extension is right'
total_seconds=440

# ---- What the checks share. Each runs in a process and a folder of its own. ----

fail() { echo "$*" >"$result" && exit 1; }
not_tried() { echo "$*" >"$result" && exit 77; }
have() { command -v "$1" >/dev/null; }

# Usage: field NAME <JSON; the plain values of that name in heddle's indented JSON.
field() { sed -n "s/^ *\"$1\": \"\\{0,1\\}\\(.*[^\",]\\)\"\\{0,1\\},\\{0,1\\}\$/\\1/p"; }
first_gpu() { field "$1" <"$raw/gpus.json" | head -n 1; }
needs_gpu() { [[ -n $(first_gpu id) ]] || not_tried "there is no GPU"; }

# Usage: await TEXT FILE PID; false if that process ends first.
await() {
  until grep -qs "$1" "$2"; do
    [[ -e /proc/$3 ]] || { grep -qs "$1" "$2" && break; } || return 1
    sleep 0.1
  done
}

# Usage: run_workflow FLAG...; in the sandbox if that works here. It keeps the journal and the results.
run_workflow() {
  heddle run --gpu 0 --isolation "$(<"$work/isolation")" --mount "$kit:ro" --mount "$PWD" "$@" 2>&1 | tee "$here/run.log"
  local status=${PIPESTATUS[0]}
  heddle show --json >"$here/show.json"
  cat "$XDG_STATE_HOME"/heddle/runs/*/*/journal.jsonl >"$here/journal.jsonl"
  cat "$here/journal.jsonl" >>"$raw/$check.journal.jsonl"
  rm -rf "$XDG_STATE_HOME/heddle/runs"
  return "$status"
}

# The most telling line of the last run.
cause_of_failure() {
  local pattern
  for pattern in 'gpu-kernel: failed' '^ +failed ' 'CUDA cannot|HIP cannot|[Ee]rror' '^ +(no host|failure) '; do
    grep -m1 -E "$pattern" "$here/run.log" | sed -E 's|/[^ ]*/||g; s/^ +//' && return
  done
  tail -n 1 "$here/run.log"
}

# Usage: run_steps COMMAND...; a job with a step for each, whose ids are step1, step2 and so on.
run_steps() {
  local number=0 step
  mkdir -p .github/workflows
  {
    printf 'on: push\njobs:\n  test:\n    runs-on: gpu\n    steps:\n'
    for step; do printf '      - id: step%d\n        run: |\n          %s\n' $((++number)) "$step"; done
  } >.github/workflows/test.yml
  run_workflow --env "HERE=$PWD" --env "KIT=$kit" --env "VENDOR=$(first_gpu vendor)"
}
# shellcheck disable=SC2016 # for the step's shell
kernel='"$KIT/bin/heddle" gpu-kernel $VENDOR'

lacks_for_building() {
  local tool
  for tool in cmake make g++; do have $tool || echo $tool; done
  if [[ $(first_gpu vendor) == amd ]]; then
    have hipcc || [[ -x /opt/rocm/bin/hipcc ]] || echo hipcc
  else
    have nvcc || [[ -x /usr/local/cuda/bin/nvcc ]] || echo nvcc
  fi
}

# Usage: run_example WORKFLOW FLAG...
run_example() {
  cp -r "$kit/matmul/." .
  run_workflow -W ".github/workflows/$1.yml" --var "ARCH=$(first_gpu arch)" "${@:2}" || fail "$(cause_of_failure)"
  grep -q '"status":"passed"' "$here/journal.jsonl" || fail "heddle has read no test that passed"
}

# Usage: run_prebuilt COMMAND...
run_prebuilt() {
  [[ $(first_gpu vendor) == nvidia ]] || not_tried "it needs $(lacks_for_building | xargs)"
  run_steps "$@" && return
  ! grep -q 'driver version is insufficient' "$here/run.log" ||
    not_tried "the prebuilt program needs a newer driver, and building needs $(lacks_for_building | xargs)"
  fail "$(cause_of_failure)"
}

find_torch() {
  python=$(command -v python3)
  "$python" -c 'import sys, torch; sys.exit(not (torch.version.cuda or torch.version.hip))' ||
    not_tried "it needs a python3 with a GPU build of PyTorch"
}

# ---- The checks ----

check_inventory() {
  [[ -n $(first_gpu id) ]] || fail "heddle finds no GPU"
  have nvidia-smi && [[ $(first_gpu id) == GPU-* && $(first_gpu vendor) == nvidia ]] || return 0
  local ours theirs
  ours="$(first_gpu model), $(first_gpu arch | sed 's/sm_\(.*\)\(.\)/\1.\2/'), $(($(first_gpu memory) >> 20))"
  theirs=$(nvidia-smi --format=csv,noheader,nounits --query-gpu=name,compute_cap,memory.total -i "$(first_gpu id)")
  [[ $ours == "$theirs" || $theirs == *N/A* ]] || fail "heddle has \"$ours\", and nvidia-smi \"$theirs\""
}

check_doctor() {
  heddle doctor | tee doctor.txt || fail "$(grep -m1 '^ *fault' doctor.txt | tr -s ' ')"
}

# Usage: judge_isolation ISOLATION
judge_isolation() {
  local problem
  problem=$(grep -m1 "^- GPU [0-9]*, $1: " "$raw/gpu-test.md") && fail "${problem#- }"
  grep -q "| $1 *| ok " "$raw/gpu-test.md" || fail "heddle doctor --gpu-test gave no result"
}

check_host() {
  needs_gpu
  # Two GPUs show that they are kept apart, and eight would take all the time.
  local ids
  mapfile -t ids < <(field id <"$raw/gpus.json")
  if ((${#ids[@]} > 2)) && [[ $(first_gpu vendor) == nvidia ]]; then
    export CUDA_VISIBLE_DEVICES=${ids[0]},${ids[-1]}
  elif ((${#ids[@]} > 2)); then
    export HIP_VISIBLE_DEVICES=0,1
  fi
  heddle doctor --gpu-test >"$raw/gpu-test.md"
  cat "$raw/gpu-test.md" "$XDG_STATE_HOME"/heddle/runs/*/*/job-*.log
  rm -rf "$XDG_STATE_HOME/heddle/runs"
  judge_isolation host
}

check_sandbox() {
  needs_gpu
  judge_isolation sandbox
  echo sandbox >"$work/isolation"
}

check_container() {
  needs_gpu
  have podman || have docker || not_tried "it needs podman or Docker"
  judge_isolation container
}

check_contention() {
  needs_gpu
  local holders=() holder
  for _ in 1 2 3 4; do
    # shellcheck disable=SC2016 # for that shell
    heddle lease --gpu 0 -- sh -c 'mkdir held && heddle gpu-kernel "$0" compute && rmdir held' "$(first_gpu vendor)" &
    holders+=($!)
  done
  for holder in "${holders[@]}"; do wait "$holder" || fail "a holder could not compute, or found another there"; done
}

check_unleased_work() {
  needs_gpu
  local other waiter
  # The lease of another lock folder is no lease here.
  HEDDLE_LOCK_DIR=$work/other-locks heddle lease --gpu 0 -- heddle gpu-kernel "$(first_gpu vendor)" busy 40 >other.log 2>&1 &
  other=$!
  await 'answer right' other.log $other || fail "the other program could not compute"
  record_nvml busy
  heddle lease --gpu 0 -- true >waiter.log 2>&1 &
  waiter=$!
  await 'waiting for' waiter.log $waiter
  local has_waited=$?
  kill $other
  wait $waiter || fail "$(tail -n 1 waiter.log)"
  cat waiter.log
  ((has_waited == 0)) || [[ $(first_gpu why_unseen) == null ]] || not_tried "$(first_gpu why_unseen)"
  ((has_waited == 0)) || fail "the GPU was leased while another program computed on it"
}

check_killed_holder() {
  needs_gpu
  local holder
  heddle lease --gpu 0 -- heddle gpu-kernel "$(first_gpu vendor)" busy 50 >holder.log 2>&1 &
  holder=$!
  await 'answer right' holder.log $holder || fail "the holder could not compute"
  kill -KILL $holder
  SECONDS=0
  heddle lease --gpu 0 -- heddle gpu-kernel "$(first_gpu vendor)" compute || fail "the next holder could not compute"
  ((SECONDS < 45)) || fail "the killed holder's program was not ended"
  record_nvml after-kill
}

check_span() {
  needs_gpu
  mkdir .github && echo 'jobs: {test: {gpu-steps: step2}}' >.github/heddle.yml
  run_steps "! $kernel compute" "$kernel compute" "! $kernel compute" && return
  fail "$(grep -c 'answer right' "$here/run.log") steps of 3 could compute; it should be the second alone"
}

check_readings() {
  needs_gpu
  run_steps 'sleep 1' "$kernel busy 3" || fail "$(cause_of_failure)"
  local idle busy
  { read -r idle && read -r busy; } < <(grep '"type":"gpu-usage"' "$here/journal.jsonl") || fail "the journal has no readings"
  reading() { sed -n "s/.*\"$1\":\\([0-9a-z.]*\\).*/\\1/p" <<<"$2"; }
  [[ $(reading opened "$idle") == false ]] || fail "a step that only sleeps counts as opening the GPU"
  [[ $(reading opened "$busy") == true ]] || fail "a step that computes does not count as opening the GPU"
  [[ $(reading utilization "$busy") != 0 ]] || fail "the utilization is 0 during work"
  [[ $(reading peak_memory "$busy") == null ]] || (($(reading peak_memory "$busy") >> 20 >= 640)) ||
    fail "the peak of the memory is below the 640 MiB that the step took"
  echo "$(reading utilization "$busy")% busy, $(reading mean_watts "$busy") W, $(reading peak_celsius "$busy") C" >"$result"
}

# shellcheck disable=SC2016 # for the steps' shell
check_kernels() {
  needs_gpu
  [[ -n $(lacks_for_building) ]] || { run_example mul-mat && return; }
  run_prebuilt '"$KIT/prebuilt/mul_mat_ops" test 1x1x1 37x53x129 1024x1024x1024' '"$KIT/prebuilt/mul_mat_ops" perf 1024x1024x1024'
  echo prebuilt >"$result"
}

# shellcheck disable=SC2016 # for the steps' shell
check_copies() {
  needs_gpu
  [[ -n $(lacks_for_building) ]] || { run_example transport workflow_dispatch && return; }
  run_prebuilt 'for test in offsets rows streams; do "$KIT/prebuilt/transport_test" $test; done' '"$KIT/prebuilt/bandwidth"'
  echo prebuilt >"$result"
}

# shellcheck disable=SC2016 # for the steps' shell
check_sanitizer() {
  needs_gpu
  PATH=$PATH:/usr/local/cuda/bin
  [[ $(first_gpu vendor) == nvidia ]] || not_tried "it needs a GPU of NVIDIA's"
  have compute-sanitizer || not_tried "it needs compute-sanitizer"
  local form
  run_prebuilt 'compute-sanitizer --error-exitcode 9 "$KIT/prebuilt/mul_mat_ops" test 17x35x33'
  cp "$here/run.log" "$raw/sanitizer-clean.log"
  ! grep -q '"kind"' "$here/show.json" || fail "the sound kernel has the finding $(field kind <"$here/show.json" | head -n 1)"
  for form in txt xml; do
    echo "jobs: {test: {results: [memcheck.$form]}}" >.github/heddle.yml
    run_steps "compute-sanitizer $([[ $form == xml ]] && echo --xml --save || echo --log-file) memcheck.$form \"\$KIT/prebuilt/mul_mat_ops_planted\" test 17x35x33 || true" \
      "cp memcheck.$form \"\$HERE\""
    cp "memcheck.$form" "$raw/sanitizer-planted.$form"
    field kind <"$here/show.json" | grep -qx invalid-write || fail "heddle reads no invalid write from its $form"
    field file <"$here/show.json" | grep -q 'mul_mat\.cu$' || fail "the finding from its $form is not in mul_mat.cu"
  done
}

check_torch_devices() {
  needs_gpu
  find_torch
  run_steps "'$python' -c 'import torch; assert torch.cuda.device_count() == 1; assert torch.ones(8, device=\"cuda\").sum().item() == 8'" ||
    fail "$(cause_of_failure)"
}

check_torch_extension() {
  needs_gpu
  find_torch
  [[ -z $(lacks_for_building) ]] || not_tried "it needs $(lacks_for_building | xargs)"
  run_example torch workflow_dispatch --var "PYTHON=$python"
}

# ---- The raw outputs ----

record_nvml() { timeout 10 record-nvml "$raw/nvml-$1" >"$raw/nvml-$1.txt" 2>&1; }

record_machine() {
  { uname -a && id && cat /etc/os-release /proc/driver/nvidia/version && readlink /proc/self/ns/pid; } >"$raw/system.txt" 2>&1
  ls -lnR /dev/nvidia* /dev/kfd /dev/dri /dev/dxg /proc/driver/nvidia >"$raw/device-files.txt" 2>/dev/null
  timeout 10 heddle gpus --json >"$raw/gpus.json"
  record_nvml idle
  if have nvidia-smi; then timeout 10 nvidia-smi -q -x >"$raw/nvidia-smi.xml" 2>&1; fi
  # The files of /sys give no size, so an archive would get them empty.
  find /sys/class/kfd/kfd/topology/nodes/*/{properties,name,gpu_id,mem_banks} -type f 2>/dev/null |
    while read -r file; do install -D -m 644 /dev/stdin "$raw/kfd/${file#/sys/class/kfd/kfd/}" <"$file"; done
}

# ---- Running them ----

if [[ ${1-} == --check ]]; then
  check=$2 here=$work/$2 result=$work/$2/result
  mkdir -p "$here/project" && cd "$here/project" || exit
  "check_$check"
  exit 0
fi

kit=$(cd "$(dirname "$0")" && pwd)
raw=$(realpath -m "${1:-heddle-hardware-results}")
export PATH=$kit/bin:$PATH:$kit/spare
heddle --version || exit 2
if heddle gpus --json | field state | grep -qx leased; then
  echo "A job holds a GPU of this machine, and the checks would disturb it. Try again when \"heddle gpus\" shows none." >&2
  exit 2
fi
if [[ -e $raw || -e $raw.tar.gz ]]; then
  echo "$raw or its archive is there already. Remove it, or name another folder." >&2
  exit 2
fi
mkdir -p "$raw" && work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
# Nothing of the user's own runs, settings and quarantines is read or changed.
export kit raw work HEDDLE_LOCK_DIR=$work/locks XDG_STATE_HOME=$work/state XDG_CACHE_HOME=$work/cache
mkdir -p "$work/config/heddle" && ln -s "${XDG_CONFIG_HOME:-$HOME/.config}/containers" "$work/config/containers"
export XDG_CONFIG_HOME=$work/config NO_COLOR=1
unset HEDDLE_ISOLATION
echo none >"$work/isolation"
record_machine

table=$'| Check | Result | Time | Detail |\n|---|---|---|---|\n'
declare -A counts=([ok]=0 [FAILED]=0 ['not tried']=0)
while read -r check limit title; do
  [[ -n $check ]] || continue
  echo "$title..."
  start=$SECONDS status=124
  ((limit <= total_seconds - SECONDS)) || limit=$((total_seconds - SECONDS))
  if ((limit > 0)); then
    timeout --kill-after 10 "$limit" bash "$kit/run.sh" --check "$check" </dev/null >"$raw/$check.log" 2>&1 &
    trap 'kill $!; wait; exit 130' INT TERM
    wait $!
    status=$?
  fi
  detail=$(cat "$work/$check/result" 2>/dev/null)
  ((status != 124 && status != 137)) || detail="it was not done in the time that it had"
  # A check that harms a GPU has failed, and must not take the GPU from those that follow.
  if quarantined=$(timeout 5 heddle gpus --json | field fault | grep -vx null); then
    status=1 detail="${detail:+$detail; }quarantined: $quarantined"
    field id <"$raw/gpus.json" | xargs -r timeout 5 heddle gpus clear >/dev/null
  fi
  case $status in 0) verdict=ok ;; 77) verdict='not tried' ;; *) verdict=FAILED ;; esac
  counts[$verdict]=$((counts[$verdict] + 1))
  table+="| $title | $verdict | $((SECONDS - start)) s | $(tr '|\n' '  ' <<<"${detail:0:200}")|"$'\n'
done <<<"$checks"

{
  echo
  head -n 1 "$raw/gpu-test.md" 2>/dev/null
  field model <"$raw/gpus.json" | sort | uniq -c | sed 's/^ *\([0-9]*\)/\1 x/'
  printf '\n%s\n' "$table"
  [[ $(<"$work/isolation") == sandbox ]] || echo "The sandbox does not work here, so the later jobs ran without it."
  echo "${counts[ok]} ok, ${counts[FAILED]} failed, ${counts['not tried']} not tried, in $SECONDS s."
} | tee "$raw/table.md"
tar -C "$(dirname "$raw")" -czf "$raw.tar.gz" "$(basename "$raw")" && echo "The raw outputs are in $raw.tar.gz"
((counts[FAILED] == 0))
