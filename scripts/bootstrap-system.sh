#!/usr/bin/env bash
# Usage: bootstrap-system.sh FOLDER PACKAGE,...
# Makes a minimal system of this machine's release, from its mirror. Needs root.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

# shellcheck source=/dev/null
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
# shellcheck disable=SC2016 # for apt to fill in
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Release: $release" | sed -n 1p)
components=main
! grep -qx ID=ubuntu /etc/os-release || components=main,universe # for ccache and Node.js
# debootstrap mounts /proc in the folder. In a namespace of its own, no interruption leaves that behind.
log=$(unshare --mount debootstrap --variant=minbase --components=$components --include="$2" \
  "$release" "$1" "$mirror" 2>&1) || {
  tail <<<"$log" >&2
  exit 1
}
