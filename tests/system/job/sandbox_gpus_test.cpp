#include "rigs/machine_rig.h"

namespace heddle::test {
namespace {

using testing::AllOf;

/// A machine whose NVIDIA driver has two GPUs, with the files that it has in /proc and /sys.
class SandboxGpus : public MachineRig {
 protected:
  void SetUp() override {
    MachineRig::SetUp();
    if (IsSkipped()) return;
    SKIP_WITHOUT_NVML_STAND_IN();
    install_nvidia(2);
    set_nvml("gpu0/minor", "0");
    set_nvml("gpu1/minor", "1");
    shell(R"sh(mount -t tmpfs none /proc/driver && cd /proc/driver
mkdir -p nvidia/gpus/0000:{1,2}a:00.0 nvidia-caps && echo 580.65.06 > nvidia/version
printf 'ResmanDebugLevel: 4294967295\nModifyDeviceFiles: 1\nDeviceFileUID: 0\n' > nvidia/params
printf '%s\n' 'config 1' 'monitor 2' 'gpu0/gi1/access 12' 'gpu0/gi1/ci0/access 13' \
  'gpu0/gi2/access 21' 'gpu0/gi2/ci0/access 22' 'gpu1/gi2/access 156' > nvidia-caps/mig-minors
mount -t tmpfs none /sys/bus && mkdir -p /sys/bus/pci/devices/0000:1a:00.0/drm/{card0,renderD128}
cd /dev && mkdir nvidia-caps nvidia-caps-imex-channels
for minor in 1 2 12 13 21 22; do mknod -m 444 nvidia-caps/nvidia-cap$minor c 1 5; done
for node in nvidia-caps-imex-channels/channel0 gdrdrv nvidia-fs0 dri/card0; do mknod -m 666 $node c 1 5; done)sh");
  }

  /// The words that the job prints, or the whole log if it fails.
  [[nodiscard]] std::string output_of(const std::string& script,
                                      const std::string& flags = "") const {
    write_job("gpu", cat("\n- run: |\n    echo '<''<' $(", script, ") '>''>'"));
    const auto outcome = heddle("run " + flags);
    const auto start = outcome.out.rfind("<< ");
    if (outcome.code != 0 || start == kNotFound) return outcome.log();
    return outcome.out.substr(start + 3, outcome.out.find(" >>", start) - start - 3);
  }

  [[nodiscard]] std::string devices(const std::string& flags = "") const {
    return output_of(
        "cd /dev; find . -name shm -prune -o ! -type d -print | cut -c3- | grep -E "
        "'nv|dri|gdr|fb|host1x|v4l' | LC_ALL=C sort",
        flags);
  }
};

TEST_F(SandboxGpus, AJobHasTheFilesThatTheToolkitGivesAContainer) {
  EXPECT_EQ(devices(),
            "dri/card0 dri/renderD128 gdrdrv nvidia-caps-imex-channels/channel0 nvidia-fs0 "
            "nvidia-uvm nvidia0 nvidiactl");
  EXPECT_EQ(devices("--untrusted"), "dri/renderD128 nvidia-uvm nvidia0 nvidiactl");
  EXPECT_EQ(
      output_of("cd /proc/driver; ls . nvidia/gpus; cat nvidia/version; grep Modify nvidia/params"),
      ".: nvidia nvidia-caps nvidia/gpus: 0000:1a:00.0 580.65.06 ModifyDeviceFiles: 0");
  shell("rmdir /proc/driver/nvidia/gpus/0000:2a:00.0");
  EXPECT_EQ(output_of("grep -qs 'ModifyDeviceFiles: 0' /proc/driver/nvidia/params || echo kept"),
            "kept");
}

TEST_F(SandboxGpus, AMigJobHasOnlyItsOwnInstancesCapabilities) {
  set_nvml("gpu0/mig", "1 1");
  for (const char* slot : {"0", "1"}) {
    for (const auto& [file, content] : StringMap{{"uuid", cat("MIG-", slot)},
                                                 {"name", "NVIDIA H100 MIG 3g.40gb"},
                                                 {"memory", "42000000000"},
                                                 {"instance", cat(std::stoi(slot) + 1)},
                                                 {"compute-instance", "0"}})
      set_nvml(cat("gpu0/mig", slot, '/', file), content);
  }
  const std::string own =
      "nvidia-caps/nvidia-cap21 nvidia-caps/nvidia-cap22 nvidia-uvm nvidia0 nvidiactl";
  EXPECT_EQ(devices("--gpu MIG-1 --untrusted"), own);

  shell("rm /dev/nvidia-caps/nvidia-cap22");
  write("../bin/nvidia-modprobe",
        "#!/bin/sh\ntest \"$*\" = '-f /proc/driver/nvidia/capabilities/gpu0/mig/gi2/ci0/access' && "
        "mknod -m 444 /dev/nvidia-caps/nvidia-cap22 c 1 5\n");
  EXPECT_EQ(devices("--gpu MIG-1 --untrusted"), own);

  shell("rm /proc/driver/nvidia-caps/mig-minors");
  EXPECT_THAT(devices("--gpu MIG-1 --untrusted"), HasSubstr("no driver tells which is that of"));
}

TEST_F(SandboxGpus, AJetsonsJobHasTheFilesThatJetPackLists) {
  shell(
      R"sh(rm -r ../nvml/gpu1 ../nvml/gpu0/pci /dev/{nvidia-uvm,nvidia1,gdrdrv,nvidia-fs0,nvidia-caps*,dri/renderD129}
mkdir -p /run/etc/{upper,work} && mount -t overlay none -o lowerdir=/etc,upperdir=/run/etc/upper,workdir=/run/etc/work /etc
lists=/etc/nvidia-container-runtime/host-files-for-container.d && mkdir -p $lists
printf '%s\n' 'dev, /dev/dri/card*' 'dir, /dev/dri/by-path' 'dev, /dev/v4l2-nvdec' 'dev, /dev/absent' > $lists/devices.csv
cd /dev && mkdir -p nvgpu/igpu0
for node in nvmap nvgpu/igpu0/ctrl nvhost-gpu host1x-fence v4l2-nvdec; do mknod -m 666 $node c 1 5; done)sh");
  set_nvml("gpu0/name", "Orin (nvgpu)");
  set_nvml("gpu0/uuid", "5f1c2d3e-0000-5000-8000-123456789abc");
  EXPECT_EQ(devices(),
            "dri/card0 dri/renderD128 host1x-fence nvgpu/igpu0/ctrl nvhost-gpu nvidia0 nvidiactl "
            "nvmap v4l2-nvdec");
}

TEST_F(SandboxGpus, AJobThatCouldNotOpenItsGpuTakesAnotherOrDoesNotRun) {
  shell("rm /dev/nvidia0");
  EXPECT_EQ(output_of("echo $HEDDLE_GPUS"), "GPU-b");
  shell("chown 1:1 /dev/nvidia1 && chmod 660 /dev/nvidia1");
  EXPECT_THAT(output_of("true"), HasSubstr("cannot open /dev/nvidia1: Permission denied"));
  shell("mknod -m 666 /dev/nvidia0 c 1 5 && rm /dev/nvidia-uvm");
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.out, HasSubstr("there is no /dev/nvidia-uvm"));
  EXPECT_THAT(shell("heddle doctor | tr -s ' \n' ' '"),
              AllOf(HasSubstr("bubblewrap cannot open"), HasSubstr("install nvidia-modprobe")));
}

TEST_F(SandboxGpus, MpsIsPassedInOnlyWithTheSharedMemoryThatItNeeds) {
  environment["CUDA_MPS_PIPE_DIRECTORY"] = "/run/mps";
  shell("mkdir /run/mps && mkfifo /run/mps/control && cp /bin/sleep ../bin/nvidia-cuda-mps-server");
  const Background server(*this, "nvidia-cuda-mps-server 600");
  ASSERT_TRUE(eventually(
      [&] { return read_attribute(cat("/proc/", server.pid(), "/comm")) == "nvidia-cuda-mps"; }));
  set_nvml("gpu0/compute", cat(server.pid(), " 30000000"));
  const std::string show =
      "echo $CUDA_VISIBLE_DEVICES; ls ${CUDA_MPS_PIPE_DIRECTORY:-/run/mps} 2>&- || echo none";
  EXPECT_THAT(output_of(show, "--gpu GPU-a"), testing::EndsWith(" none"));
  EXPECT_THAT(heddle("logs").out, HasSubstr("use their GPU without it"));

  set_nvml("gpu0/compute-mode", "3");
  EXPECT_EQ(output_of("echo $HEDDLE_GPUS"), "GPU-b");
  const auto refusal = HasSubstr("an MPS server has it in exclusive mode");
  EXPECT_THAT(output_of(show, "--gpu GPU-a"), AllOf(refusal, HasSubstr("adding /dev/shm")));
  EXPECT_THAT(shell("heddle doctor | tr -s ' \n' ' '"),
              AllOf(refusal, HasSubstr("a daemon listens in /run/mps")));

  configure("hosts: {local: {mounts: [/dev/shm]}}");
  // Under MPS, a number would count the server's GPUs.
  EXPECT_EQ(output_of(show, "--gpu GPU-a"), "GPU-a control");
  EXPECT_THAT(output_of(show, "--gpu GPU-a --untrusted"), refusal);
}

}  // namespace
}  // namespace heddle::test
