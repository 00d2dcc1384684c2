// `heddle doctor --gpu-test`, against stand-in drivers under the real bubblewrap and podman.

#include <csignal>

#include "rigs/cmake_project.h"
#include "rigs/stand_in_drivers.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::Each;

Strings column_of_trials(const Outcome& outcome, std::string_view field) {
  Strings values;
  const auto report = outcome.json();
  for (const auto& trial : report["trials"].array()) values.push_back(trial[field].to_string());
  return values;
}

class GpuTest : public StandInDrivers {
 protected:
  void SetUp() override {
    StandInDrivers::SetUp();
    write("../bin/podman", "#!/bin/sh\nexit 125\n");
    write("../bin/docker", "#!/bin/sh\nexit 1\n");
  }

  /// As NVIDIA's toolkit does, the CDI file brings the driver's library along.
  void start_podman_with_toolkit() {
    shell("rm ../bin/podman");
    start_podman();
    if (IsSkipped()) return;
    write_file(
        "/run/cdi/nvidia.json",
        cat(R"({"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu",
"devices": [{"name": ")",
            kFirstUuid, R"(", "containerEdits": {"deviceNodes": [{"path": "/dev/nvidia0"}]}},
            {"name": ")",
            kSecondUuid, R"(", "containerEdits": {"deviceNodes": [{"path": "/dev/nvidia1"}]}}],
"containerEdits": {"deviceNodes": [{"path": "/dev/nvidiactl"}, {"path": "/dev/nvidia-uvm"}],
  "env": ["NVML_STAND_IN=/opt/nvml"],
  "mounts": [{"hostPath": "/opt/nvml", "containerPath": "/opt/nvml", "options": ["bind", "ro"]},
             {"hostPath": "/opt/lib/libcuda.so.1", "containerPath": "/usr/lib/libcuda.so.1", "options": ["bind", "ro"]}]}})"));
  }

  /// The problems of the first GPU's trials, when that is the only one.
  [[nodiscard]] Strings problems_with(std::string_view fault) {
    set_nvml("cuda-fault", fault);
    environment["CUDA_VISIBLE_DEVICES"] = kFirstUuid;
    const auto outcome = heddle("doctor --gpu-test --json");
    EXPECT_EQ(outcome.code, 1) << fault;
    last_errors = outcome.err;
    return column_of_trials(outcome, "problem");
  }

  /// The standard error of the last call of `problems_with`.
  std::string last_errors;
};

TEST_F(GpuTest, ComputesOnEachGpuInEachPlaceAndLeavesNothing) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  start_podman_with_toolkit();
  if (IsSkipped()) return;
  configure("secrets: {TOKEN: {command: 'echo asked >> \"$TRACE\"; echo x'}}");
  const auto outcome = heddle("doctor --gpu-test");
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("NVIDIA driver 580.65.06; podman\n"),
                    HasSubstr("| 1 NVIDIA H100 80GB HBM3 sm_90 | container | ok     | right  | "
                              "leased only | came back |\n"),
                    HasSubstr("| Isolation |"), HasSubstr("6 of 6 trials passed")));
  EXPECT_THAT(shell("podman images"), Not(HasSubstr("heddle-minimal")));
  EXPECT_EQ(leftovers(), "");
  EXPECT_THAT(trace(), IsEmpty());
  EXPECT_THAT(heddle("runs").log(), Not(HasSubstr("gpu-test")));
  // What the stand-in has interpreted is also right for NVIDIA's own assembler.
  shell(R"sh(for arch in sm_75 sm_90 sm_120; do
"${HEDDLE_TEST_NVCC%nvcc}ptxas" --warning-as-error -arch $arch -o /dev/null /opt/nvml/cuda-module; done)sh");
}

TEST_F(GpuTest, NamesTheFirstThingThatWentWrong) {
  const auto no_engine = HasSubstr("podman");
  const auto in_both = [&](const auto& problem) {
    return ElementsAre(problem, problem, no_engine);
  };
  EXPECT_THAT(problems_with("none"), in_both(""));
  EXPECT_THAT(problems_with("cuMemAlloc_v2 2"),
              in_both("cuMemAlloc_v2 failed with CUDA_ERROR_OUT_OF_MEMORY (2)"));
  EXPECT_THAT(heddle("doctor --gpu-test").out,
              AllOf(HasSubstr("| FAILED | none   | leased only |"), Not(HasSubstr("others too")),
                    HasSubstr(cat("hides 1 GPU, so the numbers above count only ", kFirstUuid))));
  EXPECT_THAT(problems_with("cuCtxSynchronize crash"),
              in_both(testing::StartsWith("cuCtxSynchronize did not return")));
  EXPECT_THAT(problems_with("answer wrong"), in_both("1 of 16384 values are wrong"));
  EXPECT_THAT(problems_with("variables ignored"),
              ElementsAre(AllOf(HasSubstr("the driver shows"), HasSubstr("bbbb")), "", no_engine));
  shell("rm /opt/lib/libcuda.so.1");
  EXPECT_THAT(problems_with("none"), in_both(HasSubstr("dlopen failed: libcuda.so.1")));
}

TEST_F(GpuTest, FindsASandboxThatOpensAnotherGpuAndMemoryThatIsLost) {
  write("../bin/bwrap", R"sh(#!/bin/bash
for word; do [[ $word == /dev/nvidia0 && $last == --dev-bind* ]] && all+=(/dev/nvidia1 /dev/nvidia1 "$last"); all+=("$word"); last=$word; done
exec /usr/bin/bwrap "${all[@]}")sh");
  EXPECT_THAT(problems_with("none").at(1), HasSubstr("without its variables, a program reaches"));
  EXPECT_THAT(problems_with("memory leaks").at(0), HasSubstr("the GPU is quarantined: 640 MiB"));
  EXPECT_THAT(last_errors, HasSubstr("heddle: waiting for the driver to free the memory of GPU-"));
}

TEST_F(GpuTest, ToleratesAsMuchMemoryAsALeaseDoesOnADesktop) {
  const Background desktop(*this, "await never");
  set_nvml("gpu0/used", "1000000000");
  set_nvml("gpu0/graphics", cat(desktop.pid(), " 900000000"));
  write("../bin/bwrap", R"sh(#!/bin/sh
echo 1400000000 > /opt/nvml/gpu0/used; exec /usr/bin/bwrap "$@")sh");
  EXPECT_EQ(problems_with("none").at(1), "");
}

TEST_F(GpuTest, ShowsAnXidThatOnlyWarns) {
  write("../bin/bwrap", R"sh(#!/bin/sh
echo 8 94 4294967295 >> /opt/nvml/gpu0/events; exec /usr/bin/bwrap "$@")sh");
  EXPECT_THAT(heddle("doctor --gpu-test").out,
              testing::ContainsRegex("- warning for GPU 0, sandbox: [^\n]*Xid 94"));
}

TEST_F(GpuTest, WaitsForALeaseSaysSoAndCanBeInterrupted) {
  Background holder(*this, "heddle lease --gpu 0 -- sh -c 'echo holding; await end'");
  holder.await("holding");
  Background test(*this, "heddle doctor --gpu-test");
  test.await("waiting for 1 GPU");
  test.signal(SIGTERM);
  EXPECT_EQ(test.finish(), 130);
  EXPECT_THAT(test.log(), HasSubstr("the test was interrupted"));
  EXPECT_FALSE(exists("/opt/nvml/cuda-module"));
  go("end");
}

TEST_F(GpuTest, ComputesThroughHipAndBringsItIntoTheContainer) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  shell("rm ../bin/podman");
  start_podman();
  if (IsSkipped()) return;
  declare_amd();
  shell(cat("cp -P ", shell_quote(built_path("tests/hip-stand-in")), "/* /opt/lib"));
  environment["HIP_STAND_IN_SOURCE"] = path("../kernel.hip");
  const auto outcome = heddle("doctor --gpu-test --json");
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(column_of_trials(outcome, "visible"), AllOf(testing::SizeIs(6), Each("leased only")));
  EXPECT_THAT(column_of_trials(outcome, "memory"), Each("not reported"));
  shell(
      "hipcc --genco --offload-arch=gfx90a -include hip/hip_runtime.h -o ../kernel.co "
      "../kernel.hip");

  // The real library gets as far as finding that these files are no GPUs.
  environment.erase("LD_LIBRARY_PATH");
  EXPECT_THAT(heddle("gpu-kernel amd compute").out,
              HasSubstr("failed hipInit failed with hipError"));
}

TEST(GpuTestWithoutGpus, Fails) {
  const auto outcome = Project().heddle("doctor --gpu-test");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("there is no GPU to test"));
}

}  // namespace
}  // namespace heddle::test
