#!/usr/bin/env bash
# Prints the folder that has the images for the container tests, and makes them if need be:
# busybox.tar, and a podman store with localhost/busybox and localhost/debian. Needs root.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
PATH=$PATH:/usr/sbin:/sbin
folder=${XDG_CACHE_HOME:-$HOME/.cache}/heddle-development/images-2

# Two checkouts may be tested at once.
mkdir -p "${folder%/*}"
exec 9>"$folder.lock"
flock 9
if [[ ! -e $folder/done ]]; then
  # The root of a user namespace will not do.
  ((EUID == 0)) && grep -q 4294967295 /proc/self/uid_map || exit 1
  echo "Making the images for the container tests" >&2
  rm -rf "$folder"
  mkdir -p "$folder"/busybox/{bin,tmp,etc}
  cd "$folder"
  cp /bin/busybox busybox/bin
  chroot busybox /bin/busybox --install -s /bin
  chmod 1777 busybox/tmp
  tar -C busybox -cf busybox.tar .

  "$scripts/bootstrap-system.sh" debian sudo,git,python3,ccache,jq,nodejs
  ln -s python3 debian/usr/bin/python
  rm -rf debian/var/cache/apt/archives/*.deb debian/usr/share/{doc,locale,man}
  for image in busybox debian; do
    tar -C $image -c . | "$scripts/with-services.sh" podman --root "$folder/store" --runroot "$folder/run" \
      --storage-driver overlay --log-level error --events-backend file --cgroup-manager cgroupfs import --quiet \
      --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' - localhost/$image >/dev/null
  done
  rm -rf busybox debian
  touch "done"
fi
echo "$folder"
