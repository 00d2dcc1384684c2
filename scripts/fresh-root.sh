#!/usr/bin/env bash
# Usage: fresh-root.sh FOLDER [COMMAND]
# Proves that nothing depends on this machine's packages. It makes a minimal system of this release in
# FOLDER, where an ordinary user with sudo clones the last commit and runs COMMAND (make demo test).
# It fails if COMMAND does, or if that system gains a service or an enabled unit.
# Needs root. A FOLDER that it has made is used again.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
project=$(cd "$(dirname "$0")/.." && pwd)
root=$(realpath "${1:?name a folder for the new system}")
command=${2:-make demo test}

if [[ ! -e $root/.fresh-root ]]; then
  [[ -z $(ls -A "$root" 2>/dev/null) ]] || { echo "$root is not empty; name a new folder." >&2 && exit 2; }
  "$project/scripts/bootstrap-system.sh" "$root" sudo,git,make,ca-certificates
  cp /etc/hosts "$root/etc"
  echo 'newcomer ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/newcomer"
  chroot "$root" useradd --create-home --shell /bin/bash newcomer
  touch "$root/.fresh-root"
fi
git -C "$project" bundle create --quiet "$root/srv/heddle.bundle" HEAD

# Debian's cmake depends on procps, whose script only applies /etc/sysctl.conf at boot.
services() {
  find "$root"/etc/{init.d,rc?.d,systemd} "$root"/usr/lib/systemd -type f,l ! -name '*procps*' 2>/dev/null | sort || true
}
before=$(services)

# After a mere chroot the kernel grants no user namespaces, which the sandbox needs.
# shellcheck disable=SC2016 # for the inner shells
unshare --mount --pid --fork --kill-child bash -ec '
  mount --bind "$0" "$0"
  cd "$0"
  mount -t proc proc proc
  mount --rbind /sys sys
  mount --rbind /dev dev
  pivot_root . mnt
  umount -l /mnt
  su - newcomer -c "git init -q -b main heddle 2>/dev/null && cd heddle && git fetch -q /srv/heddle.bundle &&
    git reset -q --hard FETCH_HEAD && $1"
' "$root" "$command"
diff <(echo "$before") <(services) || { echo "These services came or went." >&2 && exit 1; }
