#include "rigs/gpu_project.h"
#include "workflow/expr/json.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::SizeIs;

class GpuHealth : public testing::Test, public GpuProject {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_NVML_STAND_IN();
    install_nvidia(1);
    environment["GPU"] = path("../nvml/gpu0");
  }

  [[nodiscard]] Outcome run_script(const std::string& script, const std::string& flags = "") const {
    write_job("gpu", "\n- run: " + script);
    return heddle("run " + flags);
  }
};

TEST_F(GpuHealth, AHardwareFaultQuarantinesTheGpuAndTheReportSaysSo) {
  for (const auto& [script, reason] : StringMap{
           {R"(echo 15 > "$GPU/status")", "it has fallen off the bus"},
           {R"(echo 16 > "$GPU/status")", "the driver says that it needs a reset"},
           {R"(echo 1 > "$GPU/ecc")", "it had 1 uncorrected ECC error"},
           {R"(echo 1 > "$GPU/remap-failed")", "it could not remap a faulty row of its memory"},
           {R"(echo 2 > "$GPU/recovery-action")",
            "the driver says that the machine needs a reboot"},
           {R"(echo 4 > "$GPU/recovery-action")", "the driver says that it needs a reset"},
           {R"(echo 8 109 0 >> "$GPU/events")", "the driver reported Xid 109"},
           {R"(echo 8 31 0 8 79 0 >> "$GPU/events")", "the driver reported Xid 79"},
           {R"(echo 1073741824 > "$GPU/used")", "1 GiB of its memory did not come back"}}) {
    const auto outcome = run_script(script + "; exit 1");
    EXPECT_THAT(outcome.out.substr(outcome.out.find("\nRun ")),
                HasSubstr(cat("GPU-a is now quarantined: ", reason,
                              "; the hardware, and not the code, may be at fault")));
    shell(R"(rm -f "$GPU/status" "$GPU/remap-failed" "$GPU/recovery-action")");
    EXPECT_THAT(gpus("fault"), ElementsAre(reason));
    const auto refused = run_script("exit 1");
    EXPECT_EQ(refused.code, 3);
    EXPECT_THAT(refused.out, HasSubstr("heddle gpus clear GPU-a"));
    EXPECT_THAT(heddle("gpus clear GPU-a").out,
                testing::StartsWith("GPU-a is back in use. It was quarantined: "));
    EXPECT_THAT(run_script("exit 0").out, Not(HasSubstr("quarantined"))) << script;
  }
}

TEST_F(GpuHealth, AProgramsOwnMistakeAndADesktopAreNoFault) {
  const Background desktop(*this, "await never");
  set_nvml("gpu0/used", "3000000000");
  set_nvml("gpu0/graphics", cat(desktop.pid(), " 900000000"));
  set_nvml("gpu0/compute", cat(desktop.pid(), " 0"));
  const auto outcome = run_script(
      cat(R"(echo 8 13 0 8 31 0 8 43 0 > "$GPU/events"; echo )", desktop.pid(),
          R"( 4000000000 > "$GPU/graphics"; sleep 100 & echo $! 9000000000 >> "$GPU/compute")"));
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.out, AllOf(Not(HasSubstr("waiting")), Not(HasSubstr("warning"))));
  EXPECT_THAT(gpus("state"), ElementsAre("free"));
}

TEST_F(GpuHealth, AnXidThatNeedsNoRepairIsAWarningUnlessASettingNamesIt) {
  set_nvml("gpu0/recovery-action", "0");
  EXPECT_THAT(run_script(R"(echo 8 8 0 8 69 0 8 8 0 >> "$GPU/events")").out,
              AllOf(HasSubstr("GPU-a: the driver reported Xid 8, 69, which"),
                    Not(HasSubstr("quarantined"))));
  configure("hosts: {local: {ignore-xids: [109], quarantine-xids: [94]}}");
  EXPECT_EQ(heddle(R"(lease -- sh -c 'echo 8 109 0 >> "$GPU/events"')").log(), "");
  EXPECT_THAT(run_script(R"(echo 8 94 0 >> "$GPU/events")").out,
              HasSubstr("quarantined: the driver reported Xid 94"));
  configure("hosts: {local: {ignore-xids: [-1]}}");
  EXPECT_THAT(heddle("gpus").err, HasSubstr("\"-1\" is no Xid"));
}

TEST_F(GpuHealth, AGpuThatAdmitsNoProgramIsPassedOverOrRefused) {
  install_nvidia(2);
  set_nvml("gpu0/compute-mode", "2");
  set_nvml("gpu1/compute-mode", "3");
  EXPECT_EQ(heddle("lease -- printenv HEDDLE_GPUS").log(), "GPU-b\n");
  const auto refused = heddle("lease --gpus 2 -- true");
  EXPECT_EQ(refused.code, 3);
  for (const auto& said : {refused.err, heddle("gpus").out})
    EXPECT_THAT(said, HasSubstr("run \"sudo nvidia-smi -i GPU-a -c DEFAULT\""));
  EXPECT_THAT(gpus("state"), ElementsAre("busy", "free"));
}

TEST_F(GpuHealth, TheDoctorNamesTheCardOfAProhibitedMigDevice) {
  set_nvml("gpu0/compute-mode", "2");
  set_nvml("gpu0/mig", "1 1");
  set_nvml("gpu0/mig0/uuid", "MIG-0");
  EXPECT_THAT(heddle("doctor --json").out, HasSubstr("sudo nvidia-smi -i GPU-a -c DEFAULT"));
}

TEST_F(GpuHealth, AnMpsServerIsShownAndIsNoWork) {
  write("../bin/nvidia-cuda-mps-server", "#!/bin/sh\necho serving; await never; :\n");
  const Background server(*this, "nvidia-cuda-mps-server");
  server.await("serving");
  set_nvml("gpu0/compute", cat(server.pid(), " 30000000"));
  EXPECT_THAT(
      heddle("gpus").out,
      AllOf(HasSubstr("free\n"), HasSubstr(cat("MPS server runs on it: process ", server.pid()))));
}

TEST_F(GpuHealth, MemoryThatIsANumaNodeNeedNotComeBack) {
  set_nvml("gpu0/numa", "1");
  EXPECT_THAT(run_script(R"(echo 9000000000 > "$GPU/used")").out, Not(HasSubstr("quarantined")));
}

TEST_F(GpuHealth, OtherPeoplesWorkIsWaitedForUnlessTheGpuIsShared) {
  Background other(*this, "await end");
  std::string many;
  for (int copy = 0; copy < 40; ++copy) many += cat(other.pid(), " 1000\n");
  set_nvml("gpu0/compute", many);
  EXPECT_THAT(gpus("state"), ElementsAre("busy"));

  EXPECT_THAT(run_script("exit 0", "--share-gpu").out, HasSubstr("timings are not comparable"));
  EXPECT_TRUE(records("gpus-leased").at(0)["shared"].truthy());

  Background run(*this, "heddle run");
  run.await(cat("GPU-a is busy with processes ", other.pid()));
  go("end");
  EXPECT_EQ(other.finish(), 0);
  EXPECT_EQ(run.finish(), 0);
}

TEST_F(GpuHealth, ABusyGpuDoesNotKeepJobsOffTheOthers) {
  install_nvidia(2);
  const Background other(*this, "await end");
  set_nvml("gpu0/compute", cat(other.pid(), " 1000"));
  const Background both(*this, "heddle lease --gpus 2 -- true");
  both.await("is busy");
  EXPECT_EQ(heddle("lease -- printenv HEDDLE_GPUS").out, "GPU-b\n");
}

TEST_F(GpuHealth, AProcessThatStaysOnTheGpuIsReportedAndLeftAlone) {
  const Background daemon(*this, "await end");
  EXPECT_THAT(run_script(cat("echo ", daemon.pid(), R"( 1000 > "$GPU/compute")")).out,
              HasSubstr(cat("GPU-a is still used by process ", daemon.pid())));
  EXPECT_THAT(gpus("state"), ElementsAre("busy"));
}

TEST_F(GpuHealth, MemoryThatADeadHolderTookIsMissedByTheNextTaker) {
  Background dead(
      *this, R"(heddle lease -- sh -c 'echo 2147483648 > "$GPU/used"; echo started; sleep 100')");
  dead.await("started");
  dead.signal(SIGKILL);
  dead.finish();
  const auto next = heddle("lease -- true");
  EXPECT_EQ(next.code, 3);
  EXPECT_THAT(next.err,
              HasSubstr("2 GiB of its memory did not come back (found after a job that died)"));
}

TEST_F(GpuHealth, TheNextTakerChecksWhatADeadHolderCouldNot) {
  configure(R"(hosts: {local: {health-check: 'test ! -e "$GPU/broken"'}})");
  for (const auto& [file, reason] :
       StringMap{{"ecc", "3 uncorrected ECC errors"}, {"broken", "health check ended"}}) {
    Background dead(*this, cat("heddle lease -- sh -c 'echo 3 > \"$GPU/", file,
                               "\"; echo started; sleep 100'"));
    dead.await("started");
    dead.signal(SIGKILL);
    dead.finish();
    EXPECT_THAT(heddle("lease -- true").err, HasSubstr(reason));
    shell(R"(rm -f "$GPU/broken"; heddle gpus clear 0)");
  }
  EXPECT_THAT(heddle("doctor").out, HasSubstr("3 uncorrected ECC errors since"));
}

TEST_F(GpuHealth, HeavyWorkThatAlsoDrawsIsWorkAndALeaseDoesNotWaitForTheOneAroundIt) {
  EXPECT_EQ(
      heddle(R"(lease -- sh -c 'echo $$ 1000 > "$GPU/compute"; heddle lease -- echo inner')").log(),
      "inner\n");
  const Background trainer(*this, "await never");
  for (const char* list : {"gpu0/graphics", "gpu0/compute"})
    set_nvml(list, cat(trainer.pid(), " 30000000000"));
  EXPECT_THAT(gpus("state"), ElementsAre("busy"));
}

TEST_F(GpuHealth, AGpuThatBrokeBetweenJobsIsPassedOver) {
  install_nvidia(2);
  set_nvml("gpu0/remap-failed", "1");
  EXPECT_THAT(run_script("printenv HEDDLE_GPUS").out,
              AllOf(HasSubstr("GPU-a is now quarantined"), HasSubstr("] GPU-b\n"),
                    Not(HasSubstr("not the code"))));
}

TEST_F(GpuHealth, EachStepHasItsReadingsAndWhatIsNotSupportedIsNull) {
  write_job("gpu", R"(
- run: 'true'
- if: false
  run: 'true'
- run: cd "$GPU"; echo 90 > utilization; echo 250000 > milliwatts; echo 83 > celsius; echo 5 > reasons; sleep 100 & echo $! 4096 > compute)");
  set_nvml("gpu0/utilization", "");
  ASSERT_EQ(heddle("run").code, 0);
  Strings steps;
  for (const auto& usage : records("gpu-usage")) {
    EXPECT_TRUE(usage["seconds"].is_number());
    auto& text = steps.emplace_back();
    for (const auto& key :
         words("gpu utilization peak_memory mean_watts peak_celsius throttling opened"))
      text += expr::to_json(usage[key]) + ' ';
  }
  EXPECT_THAT(steps, ElementsAre("\"GPU-a\" null 0 null null null null ",
                                 "\"GPU-a\" 90 4096 250 83 [\"power cap\"] true "));
  EXPECT_GT(records("gpus-released").at(0)["gpu_seconds"].to_number(), 0);
}

TEST_F(GpuHealth, TheSuggestedSpanHasEveryStepThatOpenedTheGpu) {
  write_job("gpu", R"(
- {name: Fetch, run: sleep 4}
- {name: 'Configure "all"', run: 'sleep 100 & echo $! 0 > "$GPU/compute"'}
- {name: Build, run: ': > "$GPU/compute"'}
- {id: tests, run: 'echo 80 > "$GPU/utilization"'}
- {name: Upload, run: 'echo 0 > "$GPU/utilization"'})");
  const auto out = heddle("run").out;
  ASSERT_THAT(out, HasSubstr("jobs: {"));
  const auto setting = first_line(std::string_view(out).substr(out.find("jobs: {")));
  EXPECT_THAT(std::string(setting),
              testing::StartsWith(R"(jobs: {"test": {gpu-steps: ["Configure \"all\"", )"));
  write(".github/heddle.yml", setting);
  shell("sed -i 's/sleep 4/sleep 0/' .github/workflows/main.yml");
  EXPECT_THAT(heddle("run").out,
              AllOf(HasSubstr("==> Fetch\n[test] leased"), Not(HasSubstr("gpu-steps"))));
  EXPECT_GE(records("gpu-usage").size(), 3U);
}

class Quarantine : public testing::Test, public GpuProject {};

TEST_F(Quarantine, TheHealthCheckRunsForEachGpuOfTheJob) {
  write("../home/.config/heddle/check gpu",
        "#!/bin/sh\necho \"$HEDDLE_GPUS $CUDA_VISIBLE_DEVICES\" >> \"$TRACE\"\necho too hot\ntest "
        "$HEDDLE_GPUS = GPU-a\n");
  declare(3, "health-check: ./check gpu");
  write_job("2gpu", "\n- run: 'true'");
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(
      outcome.out,
      HasSubstr("GPU-b is now quarantined: the health check ended with exit code 1: too hot"));
  EXPECT_THAT(trace(), ElementsAre("GPU-a GPU-a", "GPU-b GPU-b"));
  EXPECT_THAT(gpus("state"), ElementsAre("free", "quarantined", "free"));
  EXPECT_EQ(heddle("doctor").code, 1);
}

TEST_F(Quarantine, AnInterruptedHealthCheckIsNoVerdict) {
  declare(1, R"(health-check: echo checking >> "$TRACE"; sleep 100)");
  Background lease(*this, "heddle lease -- true");
  await("checking");
  lease.signal(SIGTERM);
  EXPECT_EQ(lease.finish(), 0);
  EXPECT_THAT(lease.log(), HasSubstr("its health check was interrupted"));
  EXPECT_THAT(gpus("state"), ElementsAre("free"));
}

TEST_F(Quarantine, OutlastsARebootAndSoDoesItsEnd) {
  declare(2);
  const auto as_another_user = [&](const std::string& command) {
    return shell("XDG_STATE_HOME=$HOME/other heddle " + command);
  };
  as_another_user("gpus quarantine GPU-b --reason 'the fan rattles'");
  EXPECT_THAT(gpus("fault"), ElementsAre("", HasSubstr(": the fan rattles")));
  shell("rm -r ../locks");
  EXPECT_THAT(gpus("state"), ElementsAre("free", "quarantined"));
  shell("heddle gpus clear 1 && rm -r ../locks && heddle gpus");
  EXPECT_THAT(as_another_user("gpus"), Not(HasSubstr("quarantined")));
  EXPECT_EQ(heddle("gpus clear GPU-z").code, 2);
}

TEST_F(Quarantine, JobsThatWaitForTheLastGpuHaveNoHost) {
  declare(1, "health-check: exit 4");
  write_workflow(R"(on: push
jobs:
  test:
    strategy: {matrix: {leg: [1, 2, 3]}}
    runs-on: gpu
    steps: [{id: test, run: echo ran >> "$TRACE"}]
  after: {needs: test, if: always(), runs-on: ubuntu-latest, steps: [run: 'echo ${{ needs.test.result }} >> "$TRACE"']}
)");
  for (const char* settings : {"", "jobs: {test: {gpu-steps: test}}"}) {
    write(".github/heddle.yml", settings);
    write("../trace", "");
    const auto outcome = heddle("run");
    EXPECT_EQ(outcome.code, 3) << outcome.log();
    EXPECT_THAT(trace(), ElementsAre("ran", "skipped"));
    EXPECT_THAT(records("gpus-leased"), SizeIs(1));
    EXPECT_THAT(heddle("plan").out, HasSubstr("GPU-a is quarantined"));
    shell("heddle gpus clear 0");
  }
}

}  // namespace
}  // namespace heddle::test
