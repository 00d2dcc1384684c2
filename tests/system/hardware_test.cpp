// These use this machine's real GPUs, under its real driver.

#include "support/cmake_project.h"
#include "support/example_project.h"
#include "support/gpu_project.h"

namespace heddle::test {
namespace {

using testing::Each;

class Hardware : public testing::Test, public GpuProject {
 protected:
  void use_real_drivers() {
    environment.erase("HEDDLE_NVML_LIBRARY");
    environment.erase("HEDDLE_KFD_DIR");
    for (const char* name : {"LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
      if (!get_variable(name).empty()) environment[name] = get_variable(name);
    }
    environment["CUDA_USER"] = built_path("cuda_user");
  }
};

class NvidiaHardware : public Hardware {
 protected:
  void SetUp() override {
    if (!exists("/dev/nvidiactl")) GTEST_SKIP() << "skipped: no GPU of NVIDIA's is here";
    use_real_drivers();
  }
};

TEST_F(NvidiaHardware, TheInventoryAgreesWithNvidiaSmi) {
  const auto gpu = heddle("gpus --json").json().array().at(0);
  const auto theirs = words(
      shell(cat(
          "nvidia-smi --format=csv,noheader,nounits --query-gpu=name,compute_cap,memory.total -i ",
          gpu["id"].string())),
      ",");
  EXPECT_EQ(gpu["model"].string(), theirs.at(0));
  EXPECT_EQ(gpu["arch"].string(), "sm_" + replace_all(theirs.at(1), ".", ""));
  EXPECT_NEAR(gpu["memory"].to_number() / kMebibyte, std::stod(theirs.at(2)), 1);
}

TEST_F(NvidiaHardware, CudaSeesTheLeasedGpuInTheSpanAndNoneOutside) {
  write_job("nvidia", R"yaml(
- run: echo "before $("$CUDA_USER")" >> "$TRACE"
- {id: test, run: 'echo "inside $("$CUDA_USER")" >> "$TRACE"'}
- run: echo "after $("$CUDA_USER")" >> "$TRACE")yaml");
  write(".github/heddle.yml", "jobs: {test: {gpu-steps: test}}");
  ASSERT_EQ(heddle("run").code, 0);
  const auto id = records("gpus-leased").at(0)["gpus"].array().at(0).string();
  EXPECT_THAT(trace(), ElementsAre("before ", "inside " + id, "after "));
}

TEST_F(NvidiaHardware, TelemetrySeesWorkAndBriefOpens) {
  write_job("nvidia", R"(
- run: sleep 1
- run: '"$CUDA_USER"'
- run: '"$CUDA_USER" 1024 3')");
  const auto outcome = heddle("run");
  ASSERT_EQ(outcome.code, 0) << outcome.log();
  const auto usage = records("gpu-usage");
  EXPECT_EQ(usage.at(0)["opened"].to_string(), "false");
  EXPECT_EQ(usage.at(1)["opened"].to_string(), "true");
  EXPECT_GT(usage.at(2)["utilization"].to_number(), 10);
  EXPECT_GT(usage.at(2)["peak_memory"].to_number(), 1024 * kMebibyte);
  EXPECT_THAT(records("gpu-quarantined"), IsEmpty());
}

TEST_F(NvidiaHardware, WorkWithoutALeaseMakesItBusy) {
  Background other(*this,
                   R"(env CUDA_VISIBLE_DEVICES=)" + gpus("id").at(0) + R"( "$CUDA_USER" 256 100)");
  other.await("holding");
  Background waiter(*this, "heddle lease --gpu 0 -- true");
  waiter.await("is busy with process");
  other.signal(SIGKILL);
  EXPECT_EQ(waiter.finish(), 0) << waiter.log();
}

TEST_F(NvidiaHardware, ADeadHoldersMemoryComesBack) {
  Background dead(*this, R"(heddle lease --gpu 0 -- "$CUDA_USER" 2048 100)");
  dead.await("holding");
  dead.signal(SIGKILL);
  dead.finish();
  const auto next =
      heddle("lease --gpu 0 -- nvidia-smi --query-compute-apps=pid --format=csv,noheader");
  EXPECT_EQ(cat(next.code, next.out), "0") << next.err;
  EXPECT_THAT(gpus("state"), Each("free"));
}

TEST_F(Hardware, RocrSeesOnlyTheLeasedGpu) {
  if (!exists("/dev/kfd") || !exists("/opt/rocm/bin/rocminfo"))
    GTEST_SKIP() << "skipped: no GPU of AMD's, with ROCm, is here";
  use_real_drivers();
  EXPECT_EQ(
      shell("heddle lease --label amd -- /opt/rocm/bin/rocminfo | grep -c 'Device Type: *GPU'"),
      "1");
}

/// These need the GPU's own toolkit too.
class ExamplesOnHardware : public Hardware {
 protected:
  void SetUp() override {
    if (!exists("/dev/nvidiactl") && !exists("/dev/kfd")) GTEST_SKIP() << "skipped: no GPU is here";
    use_real_drivers();
    copy_example(*this, ".", true);
  }

  Outcome run(std::string_view workflow) const {
    return heddle(
        cat("run -W .github/workflows/", workflow, ".yml --var ARCH=", gpus("arch").at(0)));
  }
};

TEST_F(ExamplesOnHardware, MulMatAgreesWithDoublePrecisionAndIsTimed) {
  const auto outcome = run("mul-mat");
  ASSERT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(shown(*this, ".jobs[0] | .tests.passed, (.benchmarks | length)"),
              ElementsAre("9", "3"));
  EXPECT_THAT(shown(*this, ".jobs[].benchmarks[].name"), Each(Not(HasSubstr("CPU"))));
}

TEST_F(ExamplesOnHardware, CopiesAreRightAndTimed) {
  const auto outcome = run("transport");
  ASSERT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(shown(*this, ".jobs[0] | .tests.passed, (.benchmarks | length)"),
              ElementsAre("3", "5"));
  EXPECT_THAT(shown(*this, ".jobs[].benchmarks[].name"), Each(Not(HasSubstr("CPU"))));
}

TEST_F(ExamplesOnHardware, ComputeSanitizerFindsThePlantedWriteAndNothingElse) {
  if (!exists("/dev/nvidiactl")) GTEST_SKIP() << "skipped: no GPU of NVIDIA's is here";
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  environment["PATH"] += ':' + parent_path(get_variable("HEDDLE_TEST_COMPUTE_SANITIZER"));
  // This machine stands in for the rented one.
  configure(R"(providers: {cloud: {start: 'echo "{\"host\": \"local\"}"', stop: "true"}})");
  const std::string command =
      "run workflow_dispatch -W .github/workflows/sanitize.yml -j sanitize --var PROFILE=nvidia";
  const auto clean = heddle(command);
  ASSERT_EQ(clean.code, 0) << clean.log();
  EXPECT_EQ(heddle(command + " --input plant-overrun=true").code, 1);
  EXPECT_THAT(shown(*this, R"jq(.jobs[].findings[] | "\(.kind) \(.file)")jq"),
              testing::Contains("invalid-write mul_mat/mul_mat.cu"));
}

}  // namespace
}  // namespace heddle::test
