#!/usr/bin/env bash
# Usage: sshd-rig.sh FOLDER ADDRESS [NAME=VALUE...]
# For tests, in a private network: becomes an sshd on a loopback ADDRESS that stands for another
# machine. It has its own processes, /dev/shm, home and lock folder, FOLDER/etc laid
# over /etc, and those variables. `ssh -F FOLDER/config NAME` reaches it, for any NAME. The
# folders named in $RIG_HIDES, a line each, are empty there.
set -euo pipefail
folder=$1 address=$2

if ((BASHPID != 1)); then
  mkdir -p "$folder"/{home,etc} /run/sshd
  for key in host client; do
    [[ -f $folder/$key ]] || ssh-keygen -q -t ed25519 -N '' -f "$folder/$key"
  done
  echo "$address $(<"$folder/host.pub")" >"$folder/known_hosts"
  cat >"$folder/config" <<END
HostName $address
IdentityFile $folder/client
IdentitiesOnly yes
UserKnownHostsFile $folder/known_hosts
GlobalKnownHostsFile none
KexAlgorithms curve25519-sha256
END
  exec unshare --pid --fork --kill-child --mount-proc "$0" "$@"
fi

shift 2
cat >"$folder/sshd_config" <<END
ListenAddress $address
HostKey $folder/host
AuthorizedKeysFile $folder/client.pub
AuthenticationMethods publickey
StrictModes no
PidFile none
SetEnv HOME=$folder/home HEDDLE_LOCK_DIR=$folder/locks $(for each; do printf '"%s" ' "$each"; done)
END
mount -t overlay -o "lowerdir=$folder/etc:/etc" none /etc
mount -t tmpfs none /dev/shm
while IFS= read -r hidden; do
  [[ ! -d $hidden ]] || mount -t tmpfs none "$hidden"
done <<<"${RIG_HIDES-}"
# The shell stays as process 1, to reap orphans.
/usr/sbin/sshd -D -e -f "$folder/sshd_config" || exit
