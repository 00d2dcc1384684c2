#include "rigs/gpu_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;

class GpuMemory : public testing::Test, public GpuProject {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_NVML_STAND_IN();
    install_nvidia(1);
    // A file that is being written would read as no memory in use.
    write("../bin/use-mib",
          "#!/bin/bash\ncd \"$NVML_STAND_IN/gpu0\" && echo $(($1 << 20)) > new && mv new used\n");
  }

  /// As the lock folder has it, with a time long ago.
  void store_verdict(const std::string& reason, const std::string& more = "") const {
    shell(
        "heddle lease -- true || true; rm -rf ../locks/verdict-* ~/.local/state/heddle/quarantine");
    write("../locks/verdict-1", cat(R"({"format":1,"gpu":"GPU-a","quarantined":true,"reason":")",
                                    reason, R"(","time":1700000000)", more, "}\n"));
  }
  /// 8 GiB were missing when the figure last fell.
  void store_loss() const {
    shell("use-mib 8192");
    store_verdict("8 GiB of its memory did not come back",
                  R"(,"memory":{"before":0,"after":8589934592,"fell_at":1700000000})");
  }
};

TEST_F(GpuMemory, IsWaitedForWhileItFallsAndTheNextJobIsNotRefused) {
  write_job("gpu", "\n- run: use-mib 60000");
  Background run(*this, "heddle run");
  run.await("waiting for the driver to free the memory of GPU-a");
  Background next(*this, R"(heddle lease -- sh -c 'echo got $(cat "$NVML_STAND_IN/gpu0/used")')");
  shell("for left in {11..0}; do sleep 0.4; use-mib $((left * 5000)); done");
  EXPECT_EQ(run.finish(), 0);
  EXPECT_THAT(run.log(), Not(HasSubstr("quarantined")));
  EXPECT_EQ(next.finish(), 0);
  EXPECT_THAT(next.log(), HasSubstr("got 0\n"));
}

TEST_F(GpuMemory, AQuarantineForItEndsWhenItIsBack) {
  configure(R"(hosts: {local: {health-check: echo checked >> "$TRACE"}})");
  write_job("gpu", "\n- run: echo ran >> \"$TRACE\"");
  store_loss();
  write("../trace", "");
  const auto refused = heddle("run");
  EXPECT_EQ(refused.code, 3);
  EXPECT_THAT(refused.out, HasSubstr("it returns by itself with its memory"));

  shell("use-mib 4096");
  EXPECT_THAT(gpus("state"), ElementsAre("busy"));
  Background run(*this, "heddle run");
  run.await("GPU-a is getting back the memory of a job that has ended");
  shell("use-mib 100");
  EXPECT_EQ(run.finish(), 0) << run.log();
  EXPECT_THAT(trace(), ElementsAre("checked", "ran", "checked"));
  // It is lifted for good, and not only while the figure is low.
  shell("use-mib 8192");
  EXPECT_THAT(gpus("state"), ElementsAre("free"));
}

TEST_F(GpuMemory, AGpuWhoseMemoryIsBackMustStillBeHealthy) {
  for (const auto& [settings, fault] :
       StringMap{{"hosts: {local: {health-check: exit 4}}", "exit code 4"}, {"{}", "remap"}}) {
    store_loss();
    configure(settings);
    set_nvml("gpu0/remap-failed", fault == "remap" ? "1" : "0");
    shell("use-mib 0");
    EXPECT_EQ(heddle("lease -- true").code, 3);
    EXPECT_THAT(gpus("fault"), ElementsAre(HasSubstr(fault)));
  }
}

TEST_F(GpuMemory, ALossDoesNotReplaceAQuarantineThatMustStay) {
  Background lease(*this, "heddle lease -- sh -c 'heddle gpus quarantine 0; use-mib 8192'");
  lease.await("waiting for the driver");
  lease.signal(SIGTERM);
  lease.finish();
  shell("use-mib 0");
  EXPECT_THAT(gpus("fault"), ElementsAre(HasSubstr("quarantined by")));
}

TEST_F(GpuMemory, AQuarantineThatTheFirstReleaseStoredEndsToo) {
  for (const auto& [reason, state] :
       StringMap{{"79.6 GiB of its memory did not come back", "free"},
                 {"2 GiB of its memory did not come back (found after a job that died)", "free"},
                 {"set aside by ann: 2 GiB of its memory did not come back", "quarantined"}}) {
    store_verdict(reason);
    shell("use-mib 80000");
    EXPECT_THAT(gpus("fault"), ElementsAre(reason));
    shell("use-mib 300");
    EXPECT_THAT(gpus("state"), ElementsAre(state)) << reason;
    EXPECT_EQ(heddle("lease -- true").code, state == "free" ? 0 : 3);
  }
}

TEST_F(GpuMemory, InAContainerItIsNotJudgedAndHeddleSaysSo) {
  environment.erase("HEDDLE_DEDICATED_GPUS");
  const auto inside = [&](const std::string& command) {
    return shell(
        cat("unshare --map-root-user --pid --fork --mount-proc heddle ", command, " 2>&1"));
  };
  EXPECT_EQ(inside("lease -- true"), "");
  EXPECT_THAT(inside("lease -- use-mib 9216"),
              AllOf(HasSubstr("GPU-a had 9 GiB in use that no visible process owns"),
                    Not(HasSubstr("quarantined"))));
  EXPECT_THAT(inside("gpus"),
              AllOf(HasSubstr("free\n"), HasSubstr("cannot see the processes outside")));
  store_verdict("9 GiB of its memory did not come back");
  EXPECT_THAT(inside("lease -- echo ran"), HasSubstr("ran\n"));
}

}  // namespace
}  // namespace heddle::test
