#include "rigs/machine_rig.h"

namespace heddle::test {
namespace {

using testing::AllOf;

/// A machine whose NVIDIA driver has two GPUs.
class ContainerGpus : public MachineRig {
 protected:
  void SetUp() override {
    MachineRig::SetUp();
    if (IsSkipped()) return;
    SKIP_WITHOUT_NVML_STAND_IN();
    environment["IMAGES"] = get_variable("HEDDLE_TEST_IMAGES");
    install_nvidia(2);
    set_nvml("gpu0/minor", "0");
    set_nvml("gpu1/minor", "1");
    shell("chmod 666 \"$TRACE\"");
  }

  /// As the toolkit 1.19 writes it where a GPU's render node belongs to a group.
  static void write_current_cdi_file() {
    remove_tree("/run/cdi/nvidia.json");
    std::string devices;
    for (const auto& [name, minor] : StringMap{{"GPU-a", "0"}, {"GPU-b", "1"}}) {
      devices += cat("    - name: ", name, "\n      containerEdits:\n        deviceNodes:\n",
                     "            - path: /dev/nvidia", minor, "\n        additionalGids:\n",
                     "            - ", kRenderGroup, '\n');
    }
    write_file("/run/cdi/nvidia.yaml",
               cat("---\ncdiVersion: 0.7.0\nkind: nvidia.com/gpu\ndevices:\n", devices,
                   "containerEdits:\n    env:\n        - NVIDIA_VISIBLE_DEVICES=void\n"
                   "    deviceNodes:\n        - path: /dev/nvidiactl\n"
                   "        - path: /dev/nvidia-uvm\n"));
  }

  [[nodiscard]] bool podman_reads_current_cdi_files() const {
    return std::stoi(words(shell("podman --version")).back()) > 4;
  }

  void write_gpu_job(std::string_view keys, std::string_view steps = kShowDevices) const {
    write_workflow(cat("on: push\njobs:\n  test:\n    runs-on: gpu",
                       replace_all(keys, "\n", "\n    "),
                       "\n    steps:", replace_all(steps, "\n", "\n      "), '\n'));
  }

  void expect_refusal(const testing::Matcher<std::string>& reason,
                      const std::string& flags = "") const {
    write("../trace", "");
    const auto outcome = run(flags);
    EXPECT_EQ(outcome.code, 3) << outcome.log();
    EXPECT_THAT(outcome.out, reason);
    EXPECT_THAT(trace(), IsEmpty());
    EXPECT_THAT(records("gpus-leased"), IsEmpty());
  }

  void expect_trace(const std::string& line) const {
    write("../trace", "");
    const auto outcome = run();
    EXPECT_THAT(trace(), ElementsAre(line)) << outcome.log();
  }

  static constexpr const char* kInBusybox = "\ncontainer: localhost/busybox";
  static constexpr const char* kShowDevices = "\n- run: echo /dev/nvidia* >> \"$TRACE\"";
  static constexpr const char* kFirstGpusFiles = "/dev/nvidia-uvm /dev/nvidia0 /dev/nvidiactl";
};

TEST_F(ContainerGpus, AJobGoesToTheEngineThatCanGiveItsGpu) {
  shell(cat("cp ", shell_quote(source_path("tests/programs/toolkit_hook_stand_in.py")),
            " ../bin/nvidia-container-runtime-hook"));
  start_docker();
  if (IsSkipped()) return;
  shell("rm ../bin/podman");
  write_current_cdi_file();
  if (podman_reads_current_cdi_files()) remove_tree("/run/cdi/nvidia.yaml");
  write_gpu_job(kInBusybox, "\n- run: echo /dev/nvidia* /.dockerenv* >> \"$TRACE\"");
  expect_trace(cat(kFirstGpusFiles, " /.dockerenv"));
  EXPECT_THAT(shell("heddle doctor | tr -s ' \n' ' '"),
              HasSubstr("docker works, and opens 2 NVIDIA H100"));

  configure("hosts: {local: {engine: podman}}");
  expect_refusal(AllOf(HasSubstr("--feature-flag no-additional-gids-for-device-nodes"),
                       HasSubstr("remove the setting \"engine\"")));
  EXPECT_EQ(leftovers() + shell("podman ps --all --quiet"), "");
}

TEST_F(ContainerGpus, WithoutTheToolkitAJobDoesNotRunAndHearsOfBothEngines) {
  start_docker();
  if (IsSkipped()) return;
  shell("rm ../bin/podman /run/cdi/*");
  write_gpu_job(kInBusybox);
  expect_refusal(AllOf(HasSubstr("nvidia-ctk cdi generate"),
                       HasSubstr("nvidia-ctk runtime configure --runtime=docker")));
}

TEST_F(ContainerGpus, AJobDoesNotRunWithoutADeclaredGpuWhoseDriverIsMissing) {
  start_podman();
  if (IsSkipped()) return;
  environment.erase("LD_LIBRARY_PATH");
  declare(1);
  shell("rm /dev/nvidia* /run/cdi/nvidia.json");
  write_gpu_job("\ncontainer: localhost/busybox", "\n- run: echo ran >> \"$TRACE\"");
  const auto outcome = run();
  EXPECT_NE(outcome.code, 0);
  EXPECT_THAT(outcome.out, HasSubstr("NVIDIA Container Toolkit"));
  EXPECT_THAT(trace(), IsEmpty());
}

TEST_F(ContainerGpus, AWorkerThatIsKilledDuringItsTrialLeavesNoContainer) {
  start_podman();
  if (IsSkipped()) return;
  write("../bin/podman", R"sh(#!/bin/sh
case " $* " in *" devices "*) shift 2; /usr/bin/podman create "$@" >> "$TRACE"; kill -KILL $PPID; exit ;; esac
exec /usr/bin/podman "$@")sh");
  write_gpu_job("\ncontainer: localhost/busybox");
  EXPECT_EQ(run().code, 1);
  EXPECT_EQ(trace().size(), 1U);
  EXPECT_EQ(leftovers(), "");
}

TEST_F(ContainerGpus, TheRemedyForACdiFileThatPodmanRejectsWorks) {
  start_podman();
  if (IsSkipped()) return;
  const auto without_groups = read_file("/run/cdi/nvidia.json", kMebibyte);
  write_current_cdi_file();
  write_gpu_job(kInBusybox);
  if (!podman_reads_current_cdi_files()) {
    expect_refusal(AllOf(HasSubstr("additionalGids in /var/run/cdi/nvidia.yaml"),
                         HasSubstr("--output /etc/cdi/nvidia.yaml")));
    // The rejected file stays, as when the toolkit's service writes it again.
    write_file("/run/cdi/nvidia.json", without_groups);
  }
  expect_trace(kFirstGpusFiles);
}

TEST_F(ContainerGpus, TheUnifiedMemoryFileIsMadeOrElseTheJobDoesNotRun) {
  start_podman();
  if (IsSkipped()) return;
  shell("rm /dev/nvidia-uvm");
  write_gpu_job(kInBusybox);
  expect_refusal(
      HasSubstr("there is no /dev/nvidia-uvm, which CUDA needs; install nvidia-modprobe"));
  write("../bin/nvidia-modprobe",
        "#!/bin/sh\ntest \"$*\" = '-u -c 0' && mknod -m 666 /dev/nvidia-uvm c 1 5\n");
  expect_trace(kFirstGpusFiles);
  // A CDI file that was written while the file was missing.
  shell(R"(sed -i 's|, {"path": "/dev/nvidia-uvm"}||' /run/cdi/nvidia.json)");
  expect_refusal(AllOf(HasSubstr("cannot open /dev/nvidia-uvm"), HasSubstr("may be out of date")));
}

TEST_F(ContainerGpus, UnderWsl2TheOnlyCdiDeviceIsAll) {
  start_podman();
  if (IsSkipped()) return;
  shell("rm /dev/nvidia* /run/cdi/* ../nvml/gpu?/minor && mknod -m 666 /dev/dxg c 1 5");
  write_file("/run/cdi/nvidia.yaml", R"(---
cdiVersion: 0.3.0
kind: nvidia.com/gpu
devices:
    - name: all
      containerEdits:
        deviceNodes:
            - path: /dev/dxg
)");
  write_gpu_job(kInBusybox, "\n- run: echo /dev/dx? $CUDA_VISIBLE_DEVICES >> \"$TRACE\"");
  expect_trace("/dev/dxg GPU-a");
  const auto untrusted = heddle("run --untrusted");
  EXPECT_EQ(untrusted.code, 3);
  EXPECT_THAT(untrusted.out, HasSubstr("under WSL2 one device file opens them all"));
}

TEST_F(ContainerGpus, ServicesAndDockerActionsThatAskGetTheLeaseOrDoNotRun) {
  start_podman();
  if (IsSkipped()) return;
  const std::string action = R"yaml(
- uses: docker://localhost/IMAGE
  with: {args: sh /github/workspace/show})yaml";
  shell(
      "podman import --quiet --change 'ENV NVIDIA_VISIBLE_DEVICES=all' --change 'ENV PATH=/bin' "
      "\"$IMAGES\"/busybox.tar localhost/cuda");
  const auto plain = replace_all(action, "IMAGE", "busybox");
  write("show", "echo /dev/nvidia? >> \"$TRACE\"");
  const auto actions =
      cat("\n- uses: actions/checkout@v4", plain, replace_all(action, "IMAGE", "cuda"), plain,
          "\n  env: {NVIDIA_VISIBLE_DEVICES: all}");
  write_gpu_job("", actions);
  EXPECT_EQ(run().code, 0);
  EXPECT_THAT(trace(), ElementsAre("/dev/nvidia?", "/dev/nvidia0", "/dev/nvidia0"));

  write_gpu_job(replace_all(R"yaml(
services:
  model:
    image: localhost/busybox
    options: --gpus all --health-cmd "test -s /trace" --health-interval 1s --health-retries 60
    volumes: ["TRACE:/trace"]
    command: sh -c 'echo /dev/nvidia? $CUDA_VISIBLE_DEVICES >> /trace; sleep 999')yaml",
                            "TRACE", path("../trace")),
                "\n- run: 'true'");
  expect_trace("/dev/nvidia0 0");

  write_gpu_job("", actions);
  shell("rm /run/cdi/*; : > \"$TRACE\"");
  const auto failed = run();
  EXPECT_EQ(failed.code, 1);
  EXPECT_THAT(failed.out, HasSubstr("a container cannot be given the GPU GPU-a"));
  EXPECT_THAT(trace(), ElementsAre("/dev/nvidia?"));

  write_gpu_job("\nservices: {model: {image: localhost/busybox, options: --gpus all}}");
  expect_refusal(HasSubstr("a container cannot be given the GPU GPU-a"));
}

TEST_F(ContainerGpus, AContainerIsKeptFromAnMpsDaemonThatItCouldNotUse) {
  start_podman();
  if (IsSkipped()) return;
  // The rig gets a /tmp of its own, with what the test needs of the machine's.
  shell(R"sh(mkdir /run/tmp && mount -t tmpfs none /run/tmp && mkdir /run/tmp/nvidia-mps
for kept in "$RIG" "$(cd .. && pwd)" "${HEDDLE%/*}" "$IMAGES"; do
  case $kept in /tmp/*) mkdir -p "/run$kept" && mount --rbind "$kept" "/run$kept" ;; esac
done
mkfifo /run/tmp/nvidia-mps/control && mount --rbind /run/tmp /tmp)sh");
  write_gpu_job(kInBusybox, "\n- run: echo $CUDA_MPS_PIPE_DIRECTORY >> \"$TRACE\"");
  expect_trace("/tmp/heddle-mps");
  expect_refusal(HasSubstr("would give this untrusted job's container the MPS daemon"),
                 "--untrusted");
  configure("hosts: {local: {mounts: [/dev/shm]}}");
  expect_trace("/tmp/nvidia-mps");
  shell("umount -l /tmp");
}

using ContainerAmdGpus = MachineRig;

TEST_F(ContainerAmdGpus, AUserWhoCannotOpenTheFilesDoesNotRun) {
  become_user(true);
  if (IsSkipped()) return;
  declare_amd();
  const auto run_in = [&](const std::string& keys) {
    write_workflow(cat("on: push\njobs:\n  test:\n    runs-on: gfx1201\n    ", keys,
                       "\n    steps: [run: echo ran$((1+1))]\n"));
    const auto outcome = run();
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("cannot open /dev/kfd: Permission denied"),
                                   Not(HasSubstr("ran2"))));
    return outcome.code;
  };
  // As with a desktop's ACL, the user may open it, but no other user of a container.
  shell(cat("chown ", kUser, ":0 /dev/kfd"));
  EXPECT_EQ(run_in("container: {image: localhost/busybox, options: --user 1234}"), 1);
  EXPECT_EQ(run_in("services: {s: {image: localhost/busybox, options: -u 1234 --device /dev/kfd}}"),
            3);
  shell("chown 0:0 /dev/kfd");
  EXPECT_EQ(run_in("container: localhost/busybox"), 3);
  EXPECT_EQ(leftovers(), "");
}

}  // namespace
}  // namespace heddle::test
