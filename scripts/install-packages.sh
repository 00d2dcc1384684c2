#!/usr/bin/env bash
# Installs those Debian or Ubuntu packages of the named groups that are missing.
set -euo pipefail

packages_of() {
  case $1 in
    build) echo g++ make cmake ninja-build ccache git libyaml-dev libssl-dev libcli11-dev \
      libarchive-dev libzstd-dev zlib1g-dev libhttp-parser-dev libsqlite3-dev libpugixml-dev \
      libpcre2-dev libcmark-gfm-dev libcmark-gfm-extensions-dev dpkg-dev file ;;
    test) echo libgtest-dev libgmock-dev librapidcheck-dev python3 perl jq iproute2 util-linux \
      openssl ca-certificates zsh fish man-db python3-jsonschema python3-yaml ;;
    results) echo valgrind libbenchmark-dev python3-pytest catch2 clang-tidy-19 chromium curl libxml2-utils tmux ;;
    gpu) echo hipcc libamdhip64-dev rocm-device-libs valgrind ;;
    kit) echo patchelf binutils ;;
    run) echo bubblewrap slirp4netns ;;
    demo) echo jq ;;
    containers)
      echo podman crun netavark aardvark-dns iptables catatonit busybox-static debootstrap uidmap \
        git-lfs
      ;;
    fleet)
      echo openssh-server openssh-client slurm-wlm slurmdbd mariadb-server-core \
        mariadb-client-core munge jq
      ;;
    fuzz) echo clang-19 libclang-rt-19-dev llvm-19 ;;
    lint) echo clang-format-19 clang-tidy-19 shellcheck jq ;;
    bench) echo curl openssl hyperfine jq time iproute2 util-linux ;;
    *) echo "unknown group: $1" >&2 && return 2 ;;
  esac
}

wanted=()
for group in "$@"; do
  list=$(packages_of "$group")
  read -ra names <<<"$list"
  wanted+=("${names[@]}")
  if [[ $group == containers ]]; then
    PATH=$PATH:/usr/sbin command -v dockerd >/dev/null || wanted+=(docker.io)
  fi
  # These often come from elsewhere, and any copy will do.
  if [[ $group == test || $group == lint ]]; then
    command -v node >/dev/null || wanted+=(nodejs)
    command -v npm >/dev/null || wanted+=(npm)
  fi
  if [[ $group == test ]]; then
    command -v python >/dev/null || wanted+=(python-is-python3)
    wanted+=(python3-venv)
  elif [[ $group == fleet ]]; then
    # Ubuntu 24.04 has no such package; without it the tests of the EC2 provider skip.
    command -v aws >/dev/null || grep -qsx ID=ubuntu /etc/os-release || wanted+=(awscli)
  fi
done

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian or Ubuntu; see that the equivalents of these are installed: ${wanted[*]}" >&2
  exit 0
fi

installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null || true)
missing=()
for name in "${wanted[@]}"; do
  grep -qxF "installed $name" <<<"$installed" || missing+=("$name")
done
((${#missing[@]})) || exit 0

echo "Installing: ${missing[*]}"
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
