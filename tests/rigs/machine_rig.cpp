#include "rigs/machine_rig.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "support/base/digest.h"
#include "support/base/error.h"

namespace heddle::test {
namespace {

/// Where this process was before its first rig.
const Fd& first_mount_namespace() {
  static const Fd space = open_file("/proc/self/ns/mnt", O_RDONLY);
  return space;
}

}  // namespace

void MachineRig::SetUp() {
  static_cast<void>(first_mount_namespace());
  if (read_attribute("/proc/self/uid_map").find("4294967295") == std::string::npos ||
      ::geteuid() != 0 || ::unshare(CLONE_NEWNS | CLONE_NEWNET) != 0)
    GTEST_SKIP() << "skipped: only root can make a machine of its own";
  rig = "/tmp/heddle-rig-" + random_token().substr(0, 8);
  environment.erase("HEDDLE_ISOLATION");
  environment["PATH"] += ":/usr/sbin:/sbin";
  environment["RIG"] = rig;
  shell(cat(R"sh(mount --make-rprivate / && ip link set lo up
mkdir -m 755 "$RIG" "$RIG/dev" && mount -t tmpfs none /run && mount -t tmpfs -o mode=755 none "$RIG/dev"
cd "$RIG/dev" && cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} . && mkdir pts shm dri net mqueue
mount --bind /dev/pts pts && ln -s pts/ptmx ptmx && mount -t tmpfs none shm && mknod -m 666 net/tun c 10 200
for node in kfd dri/renderD128 dri/renderD129; do mknod -m 660 $node c 1 5 && chgrp )sh",
            kRenderGroup, R"sh( $node; done
for node in nvidiactl nvidia-uvm nvidia0 nvidia1; do mknod -m 666 $node c 1 5; done
cd / && mount --move "$RIG/dev" /dev)sh"));
}

void MachineRig::TearDown() {
  dockerd_.reset();
  if (rig.empty()) return;
  shell(R"sh(grep -o " $RIG/[^ ]*" /proc/self/mounts | sort -r | xargs -r umount -l || true)sh");
  remove_tree(rig);
  // A later test of this process must not inherit this one's mounts.
  const auto folder = current_directory();
  EXPECT_EQ(::setns(first_mount_namespace().get(), CLONE_NEWNS), 0);
  EXPECT_EQ(::chdir(folder.c_str()), 0);
}

void MachineRig::start_podman() {
  const auto images = get_variable("HEDDLE_TEST_IMAGES");
  if (images.empty())
    GTEST_SKIP() << "skipped: there are no test images; \"make test\" as root makes them";
  shell(cat(shell_quote(source_path("scripts/podman-rig.sh")), " \"$RIG\" ", shell_quote(images)));
  environment["CONTAINERS_CONF"] = rig + "/containers.conf";
  environment["CONTAINERS_STORAGE_CONF"] = rig + "/storage.conf";
  write_file("/run/cdi/nvidia.json",
             R"({"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": [
  {"name": "GPU-a", "containerEdits": {"deviceNodes": [{"path": "/dev/nvidia0"}]}},
  {"name": "GPU-b", "containerEdits": {"deviceNodes": [{"path": "/dev/nvidia1"}]}}],
  "containerEdits": {"deviceNodes": [{"path": "/dev/nvidiactl"}, {"path": "/dev/nvidia-uvm"}]}})");
}

void MachineRig::start_docker() {
  start_podman();
  if (IsSkipped()) return;
  engine = "docker";
  environment["DOCKER_HOST"] = cat("unix://", rig, "/socket");
  write("../bin/podman", "#!/bin/sh\necho broken >&2; exit 125\n");
  write_file(rig + "/empty.json", "{}");
  dockerd_ = std::make_unique<Background>(
      *this, R"(dockerd --config-file "$RIG/empty.json" --data-root "$RIG/data" )"
             R"(--exec-root "$RIG/exec" --pidfile "$RIG/pid" -H "$DOCKER_HOST")");
  dockerd_->await("API listen on");
  shell(cat("docker import ", shell_quote(get_variable("HEDDLE_TEST_IMAGES")),
            "/busybox.tar localhost/busybox"));
}

void MachineRig::become_user(bool rootless_podman) {
  if (rootless_podman) {
    start_podman();
    if (IsSkipped()) return;
    shell(R"(sed -i /additionalimagestores/d "$CONTAINERS_STORAGE_CONF")");
    copy_tree(get_variable("HEDDLE_TEST_IMAGES") + "/busybox.tar", rig + "/busybox.tar");
  }
  environment["XDG_RUNTIME_DIR"] = rig + "/runtime";
  shell(
      cat("cp \"$HEDDLE\" \"$RIG/heddle\" && mkdir -m 700 \"$XDG_RUNTIME_DIR\" && cd \"$RIG\" && "
          "cp /etc/passwd passwd && echo 'tester:x:",
          kUser, ':', kUser,
          "::/nonexistent:/bin/sh' >> passwd && echo tester:200000:65536 > ids && mount --bind "
          "passwd /etc/passwd",
          " && mount --bind ids /etc/subuid && mount --bind ids /etc/subgid"));
  write("../bin/as-user", cat("#!/bin/sh\nexec setpriv --reuid ", kUser, " --regid ", kUser,
                              " --groups ", kRenderGroup, " \"$@\"\n"));
  write("../bin/heddle", "#!/bin/sh\nexec as-user \"$RIG/heddle\" \"$@\"\n");
  environment["HEDDLE"] = path("../bin/heddle");
  shell(cat("chown -R ", kUser, ':', kUser, " .. \"$RIG\"; chown 0 \"$RIG\"/{passwd,ids}"));
  engine = "as-user podman";
  if (rootless_podman)
    shell("as-user podman import --quiet \"$RIG/busybox.tar\" localhost/busybox");
}

void MachineRig::declare_amd(std::string_view more) const {
  configure(
      cat("hosts: {local: {gpus: [{id: renderD128, arch: gfx1151}, {id: renderD129, arch: "
          "gfx1201}]}}\n",
          more));
}

std::string MachineRig::run_command(const std::string& flags) {
  return R"(heddle run --mount "$TRACE" --env TRACE )" + flags;
}

Outcome MachineRig::run(const std::string& flags) const {
  return heddle(std::string(without_prefix(run_command(flags), "heddle ")));
}

std::string MachineRig::leftovers() const {
  return shell(
      cat(engine, " ps --all --quiet; ", engine, " network ls --quiet --filter label=heddle.job"));
}

}  // namespace heddle::test
