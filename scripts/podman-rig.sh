#!/usr/bin/env bash
# Usage: podman-rig.sh FOLDER IMAGES
# Readies a podman of its own for tests and benchmarks: CONTAINERS_CONF is FOLDER/containers.conf,
# and CONTAINERS_STORAGE_CONF is FOLDER/storage.conf. IMAGES is what test-images.sh prints. It
# mounts things, so call it only as root in a private mount namespace.
set -euo pipefail
folder=$1 images=$2

# crun refuses a mix of cgroup versions, and limits that it may not raise.
mount -t cgroup2 none /sys/fs/cgroup
mount -t tmpfs none /run
mkdir -p /run/cdi "$folder/net"
cat >"$folder/containers.conf" <<END
[containers]
cgroups = "disabled"
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "crun"
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "$folder/tmp"
[network]
network_backend = "netavark"
network_config_dir = "$folder/net"
END
cat >"$folder/storage.conf" <<END
[storage]
driver = "overlay"
graphroot = "$folder/graph"
rootless_storage_path = "$folder/graph"
runroot = "$folder/run"
[storage.options]
additionalimagestores = ["$images/store"]
END
