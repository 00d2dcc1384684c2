#include "rigs/machine_rig.h"

namespace heddle::test {
namespace {

using testing::AllOf;

/// Two cards that the stand-in for NVML knows, with their device files.
class GpuVariables : public MachineRig {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_NVML_STAND_IN();
    MachineRig::SetUp();
    install_nvidia(2);
    set_nvml("gpu0/minor", "0");
    set_nvml("gpu1/minor", "1");
  }

  /// What a job's three steps see, of which the second is called "middle".
  [[nodiscard]] std::string seen_by(const std::string& label, const std::string& flags = "") const {
    const std::string step = R"(echo "${CUDA_VISIBLE_DEVICES-unset}" >> "$TRACE")";
    write_job(label, cat("\n- run: ", step, "\n- name: middle\n  run: ", step, "\n- run: ", step));
    write("../trace", "");
    const auto outcome = run(flags);
    EXPECT_EQ(outcome.code, 0) << outcome.log();
    return shell(R"(paste -sd'|' "$TRACE" | tr -d '\n')");
  }
};

TEST_F(GpuVariables, AreNumbersOnlyWhileDeviceFilesConfineTheJob) {
  shell("heddle gpus quarantine 0");
  EXPECT_EQ(seen_by("gpu"), "0|0|0");
  EXPECT_EQ(seen_by("gpu", "--isolation none"), "GPU-b|GPU-b|GPU-b");
  EXPECT_EQ(seen_by("ubuntu-latest"), "unset|unset|unset");
  shell("heddle gpus clear 0");
  write(".github/heddle.yml", "jobs: {test: {gpu-steps: middle}}");
  EXPECT_EQ(seen_by("gpu"), "|GPU-a|");
  EXPECT_EQ(seen_by("2gpu"), "|0,1|");
}

TEST_F(GpuVariables, UnderWsl2AreNumbersOnlyForAllGpusAndMemoryIsNotJudged) {
  shell("mknod -m 666 /dev/dxg c 1 5");
  EXPECT_EQ(seen_by("gpu"), "GPU-a|GPU-a|GPU-a");
  EXPECT_EQ(seen_by("2gpu"), "0,1|0,1|0,1");
  environment.erase("HEDDLE_DEDICATED_GPUS");
  EXPECT_THAT(
      heddle(R"(lease -- sh -c 'echo 9000000000 > "$NVML_STAND_IN/gpu0/used"')").err,
      AllOf(HasSubstr("cannot see the programs of Windows"), Not(HasSubstr("quarantined"))));
}

}  // namespace
}  // namespace heddle::test
