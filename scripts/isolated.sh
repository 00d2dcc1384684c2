#!/usr/bin/env bash
# Usage: isolated.sh [--unprivileged] COMMAND...
# Runs a command with no network but loopback, and with process ids of its own, so that whatever
# it starts ends with it. Exits with 125, having run nothing, if this user may not do that.
# With --unprivileged, root gets only the user namespace that an ordinary user gets.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

namespaces=(--net --pid --fork --kill-child --mount --mount-proc)
[[ ${1-} != --unprivileged ]] || { unprivileged=1 && shift; }
((EUID == 0 && !${unprivileged:-0})) || namespaces+=(--user --map-root-user)
unshare "${namespaces[@]}" ip link set lo up 2>/dev/null || exit 125
# The shell stays as process 1, to reap orphans.
exec unshare "${namespaces[@]}" bash -c 'ip link set lo up && "$@"; exit' isolated "$@"
