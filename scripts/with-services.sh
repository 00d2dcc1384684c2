#!/usr/bin/env bash
# Usage: with-services.sh COMMAND...
# Runs a command that sees sshd, Slurm, podman, Docker and the other service packages of packages.sh
# as if they were installed. Those that this machine lacks are downloaded and unpacked into the
# user's cache, and laid over /usr and /etc in a mount namespace of the command's own. No script of
# theirs runs and dpkg never learns of them, so nothing can start or enable their services.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"
folder=${XDG_CACHE_HOME:-$HOME/.cache}/heddle-development/services

download=(apt-get install -y -qq --no-install-recommends -o Debug::NoLocking=true)

# The plan changes when this machine gains, loses or upgrades a package that these depend on.
plan() { "${download[@]}" --simulate "$@" | grep '^Inst ' | sort; }

is_unpacked() {
  local plan
  plan=$(plan "$@" 2>/dev/null) && [[ $plan == "$(cat "$folder/plan" 2>/dev/null)" ]]
}

# Usage: unpack PACKAGE...
unpack() {
  local deb program
  echo "Unpacking into $folder: $*" >&2
  as_root apt-get update -qq
  rm -rf "$folder"
  mkdir -p "$folder"/{downloads/partial,root/etc,root/usr/{bin,sbin,lib}}
  ln -s usr/bin usr/sbin usr/lib "$folder/root"
  "${download[@]}" --download-only -o Dir::Cache::archives="$folder/downloads" \
    -o APT::Sandbox::User="$(id -un)" "$@" >/dev/null
  for deb in "$folder"/downloads/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$folder/root" --keep-directory-symlink --no-same-owner
  done
  rm -r "$folder/downloads"
  # Slurm's install scripts would make these links.
  for program in "$folder"/root/usr/sbin/*-wlm; do
    [[ ! -e $program ]] || ln -sf "${program##*/}" "${program%-wlm}"
  done
  # Set-id programs would serve no test, and other users may be able to reach this folder.
  find "$folder/root" -type f -perm /6000 -exec chmod ug-s {} +
  plan "$@" >"$folder/plan"
}

# Runs in the new mount namespace.
overlay_and_run() {
  set -euo pipefail
  # One by one, because an overlay hides what is mounted below it, as /usr/local may be.
  for each in "$folder"/root/usr/*/; do
    target=${each#"$folder/root"}
    [[ ! -d $target ]] || mount -t overlay -o "lowerdir=$each:$target" none "$target"
  done
  # A copy, because the rigs lay an overlay over /etc, and overlays can be stacked only twice.
  etc=$folder/root/etc-copy
  mkdir -p "$etc"
  mount -t tmpfs -o mode=755 none "$etc"
  cp -a /etc/. "$etc" 2>/dev/null || true # an ordinary user may not read all of it
  tar -C "$folder/root/etc" -c . | tar -C "$etc" -x --skip-old-files --no-same-owner
  id sshd &>/dev/null || echo 'sshd:x:61022:65534::/run/sshd:/usr/sbin/nologin' >>"$etc/passwd"
  mount --bind "$etc" /etc
  exec "$@"
}

mapfile -t missing < <(service_packages | missing_packages)
((${#missing[@]})) || exec "$@"
mkdir -p "${folder%/*}"
exec 9>>"$folder.lock"
flock --shared 9
if ! is_unpacked "${missing[@]}"; then
  flock 9 # waits for the commands that use the old packages
  is_unpacked "${missing[@]}" || unpack "${missing[@]}"
  flock --shared 9
fi
namespaces=(--mount)
((EUID == 0)) || namespaces+=(--user --map-root-user)
# This shell stays, to hold the lock while the command runs.
unshare "${namespaces[@]}" bash -c "$(declare -p folder; declare -f overlay_and_run)"'; overlay_and_run "$@"' \
  with-services "$@" 9>&-
