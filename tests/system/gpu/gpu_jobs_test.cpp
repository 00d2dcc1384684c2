#include "rigs/gpu_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::SizeIs;

class GpuJobs : public testing::Test, public GpuProject {
 protected:
  void set_gpu_steps(std::string_view names) const {
    write(".github/heddle.yml", cat("jobs: {test: {gpu-steps: [", names, "]}}"));
  }

  static constexpr const char* kHolder = "heddle lease -- sh -c 'echo holding; await end'";
};

TEST_F(GpuJobs, SeeExactlyTheirLease) {
  declare(3);
  environment["CUDA_VISIBLE_DEVICES"] = "1,2";
  write_workflow(R"(on: push
jobs:
  gpu:
    runs-on: [self-hosted, h100-2gpu]
    steps:
      - run: echo "$HEDDLE_GPUS $CUDA_VISIBLE_DEVICES ${{ env.NVIDIA_VISIBLE_DEVICES }} $HEDDLE_GPU_ARCHS" >> "$TRACE"
      - run: echo "$CUDA_VISIBLE_DEVICES" >> "$TRACE"
        env: {CUDA_VISIBLE_DEVICES: 0}
  own:
    needs: gpu
    runs-on: [self-hosted, tinybox]
    steps: &hidden
      - run: echo "[${CUDA_VISIBLE_DEVICES-unset}] ${HEDDLE_GPUS-unset}" >> "$TRACE"
  hosted: {needs: own, runs-on: ubuntu-24.04, steps: *hidden}
)");
  const auto outcome = heddle("run");
  EXPECT_THAT(trace(), ElementsAre("GPU-b,GPU-c GPU-b,GPU-c GPU-b,GPU-c sm_90", "GPU-b", "[] unset",
                                   "[] unset"));
  EXPECT_THAT(
      outcome.out,
      AllOf(HasSubstr("[gpu] leased GPU-b, GPU-c (H100, sm_90)"), HasSubstr("held 2 GPUs for "),
            HasSubstr("labels: {\"tinybox\": {gpus: 1}}"), Not(HasSubstr("[hosted] this job"))));
}

TEST_F(GpuJobs, AFlagOrASettingCanGiveALabelAGpu) {
  declare(2, "labels: [linux-gfx942-8gpu]");
  const auto gpus_of = [&](const char* label, const char* flags) {
    write_job(label, "\n- run: echo \"got $HEDDLE_GPUS.\"");
    return heddle(cat("run ", flags)).out;
  };
  EXPECT_THAT(gpus_of("b200-4gpu", "--gpu GPU-b"), HasSubstr("got GPU-b."));
  EXPECT_THAT(gpus_of("tinybox", "--gpu 1"), HasSubstr("got GPU-b."));
  EXPECT_THAT(gpus_of("a100", "-P a100=-self-hosted"), HasSubstr("got GPU-a."));
  EXPECT_THAT(gpus_of("linux-gfx942-8gpu", ""),
              AllOf(HasSubstr("got GPU-a,GPU-b."), HasSubstr("and it gets 2")));
  EXPECT_THAT(gpus_of("a100", ""),
              HasSubstr("asks for 1 NVIDIA A100 GPU, and this machine has 2 H100"));
  shell("echo 'labels: {tinybox: {gpus: 2, vendor: nvidia}}' >> ~/.config/heddle/config.yml");
  EXPECT_THAT(gpus_of("tinybox", ""), HasSubstr("got GPU-a,GPU-b."));
  EXPECT_EQ(heddle("run --gpu GPU-z").code, 2);
}

TEST_F(GpuJobs, ThePlanCountsTheGpusOfContainerOptions) {
  declare(2);
  write_workflow(R"(on: push
jobs:
  flag: {runs-on: own, container: {image: cuda, options: "--gpus ${{ 2 }}"}, steps: [run: x]}
  variable:
    runs-on: own
    container: {image: cuda, env: {NVIDIA_VISIBLE_DEVICES: "${{ env.NVIDIA_VISIBLE_DEVICES }}"}}
    steps: [run: x]
  amd: {runs-on: own, container: {image: rocm, options: --device /dev/kfd}, steps: [run: x]}
)");
  const auto jobs = heddle("plan --json").json()["workflows"].array().at(0)["jobs"].array();
  EXPECT_EQ(jobs.at(0)["gpus"].to_number(), 2);
  EXPECT_EQ(jobs.at(1)["gpus"].to_number(), 1);
  EXPECT_THAT(jobs.at(2)["reason"].string(), HasSubstr("asks for 1 AMD GPU"));
}

TEST_F(GpuJobs, WaitingTakesNoSlotAndNoTime) {
  declare(1, "slots: 1");
  const Background holder(*this, kHolder);
  holder.await("holding");
  write_workflow(R"(on: push
jobs:
  gpu: {runs-on: gpu, timeout-minutes: 0.04, steps: [run: echo gpu >> "$TRACE"]}
  cpu: {runs-on: ubuntu-latest, steps: [run: sleep 2.5; echo cpu >> "$TRACE"; touch ~/end]}
)");
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(trace(), ElementsAre("cpu", "gpu"));
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("[gpu] waiting for 1 GPU: GPU-a is held by "), HasSubstr("waited ")));
}

TEST_F(GpuJobs, OthersAreToldWhichJobHoldsTheGpuAndCanBeCancelled) {
  declare(1);
  write_job("gpu", "\n- {if: always(), run: 'echo holding; await end'}");
  Background first(*this, "heddle run");
  first.await("] holding");
  Background second(*this, "heddle run");
  second.await("(example/project, run 1, job test; process ");
  second.signal(SIGINT);
  EXPECT_EQ(second.finish(), 130);
  EXPECT_THAT(second.log(), Not(HasSubstr("==>")));
  go("end");
  EXPECT_EQ(first.finish(), 0);
}

TEST_F(GpuJobs, ARunThatIsStoppedStillTimesOutAndLetsGo) {
  declare(1);
  write_workflow(R"(on: push
jobs:
  test: {runs-on: gpu, timeout-minutes: 0.03, steps: [run: echo holding; await end; seq 3000000; sleep 100]}
)");
  Background run(*this, "heddle run -q");
  run.await("==> ");
  run.signal(SIGSTOP);
  go("end");
  EXPECT_EQ(heddle("lease -- true").code, 0);
  run.signal(SIGCONT);
  EXPECT_EQ(run.finish(), 1);
  EXPECT_THAT(run.log(), HasSubstr("timed out"));
}

TEST_F(GpuJobs, HoldTheGpuOnlyForTheSpanOfGpuSteps) {
  declare(1);
  write("../bin/note",
        "#!/bin/sh\necho \"$1 [$CUDA_VISIBLE_DEVICES] [$HEDDLE_GPUS] $HEDDLE_GPU_ARCHS"
        " $(env -u CUDA_VISIBLE_DEVICES -u HEDDLE_LEASE heddle gpus --json | jq -r .[0].state)\" "
        ">> \"$TRACE\"\n");
  write_job("gpu", R"(
- run: note build; sleep 100 & echo $! > ~/before
- {name: Never, if: false, run: exit 1}
- run: note "test $SEEN"; sleep 100 & echo $! > ~/inside
  env: {SEEN: "${{ env.NVIDIA_VISIBLE_DEVICES }}"}
- {id: last, run: note last}
- run: note upload; kill -0 $(cat ~/before); test ! -e /proc/$(cat ~/inside))");
  set_gpu_steps("last, Never");
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(trace(),
              ElementsAre("build [] [] sm_90 free", "test GPU-a [GPU-a] [GPU-a] sm_90 leased",
                          "last [GPU-a] [GPU-a] sm_90 leased", "upload [] [] sm_90 free"));
}

TEST_F(GpuJobs, BuildsOverlapAndTestsTakeTurns) {
  declare(1, "slots: 3");
  write_workflow(R"(on: push
jobs:
  test:
    strategy: {matrix: {leg: [1, 2, 3]}}
    runs-on: gpu
    steps:
      - run: touch ~/${{ matrix.leg }}; await 1; await 2; await 3
      - {name: Test, run: 'mkdir ~/in-use && sleep 0.1 && rmdir ~/in-use'}
)");
  set_gpu_steps("Test");
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_THAT(records("gpus-released"), SizeIs(3));
}

TEST_F(GpuJobs, AFailedBuildNeverAsksForTheGpuAndAMistypedStepKeepsItThroughout) {
  declare(1);
  write_job(
      "gpu",
      "\n- run: echo \"[$HEDDLE_GPUS]\" >> \"$TRACE\"; exit 1\n- {name: Run tests, run: 'true'}");
  set_gpu_steps("Run tests");
  EXPECT_THAT(heddle("run").out, Not(HasSubstr("leased")));
  set_gpu_steps("Run test");
  EXPECT_THAT(heddle("run").out,
              HasSubstr("holds its GPUs throughout; did you mean \"Run tests\"?"));
  EXPECT_THAT(trace(), ElementsAre("[]", "[GPU-a]"));
}

TEST_F(GpuJobs, ACancelWhileWaitingInMidJobStillCleansUp) {
  declare(1);
  const Background holder(*this, kHolder);
  holder.await("holding");
  write_job("gpu", R"(
- run: echo build >> "$TRACE"
- {id: test, run: echo test >> "$TRACE"}
- {id: tidy, if: always(), run: 'echo "tidy [$CUDA_VISIBLE_DEVICES]" >> "$TRACE"'})");
  set_gpu_steps("test, tidy");
  Background run(*this, "heddle run");
  run.await("waiting for 1 GPU");
  run.signal(SIGINT);
  EXPECT_EQ(run.finish(), 130);
  EXPECT_THAT(trace(), ElementsAre("build", "tidy []"));
}

TEST_F(GpuJobs, WhatIsBuiltBeforeTheSpanFitsTheGpuOfTheSpan) {
  configure("hosts: {local: {gpus: [{id: A, model: T4}, {id: B, model: L4}, {id: C, model: L4}]}}");
  write_job("gpu", R"(
- run: echo $HEDDLE_GPU_ARCHS >> "$TRACE"
- {id: test, run: echo $HEDDLE_GPU_ARCHS $HEDDLE_GPUS >> "$TRACE"})");
  set_gpu_steps("test");
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_THAT(trace(), ElementsAre("sm_89", "sm_89 B"));
}

using Slots = GpuJobs;

TEST_F(Slots, CountAcrossRuns) {
  declare(0, "slots: 1");
  write_steps("\n- run: echo in >> \"$TRACE\"; await end; echo out >> \"$TRACE\"");
  Background first(*this, "heddle run");
  await("in");
  Background second(*this, "heddle run --concurrent-jobs 4");
  second.await("waiting for a slot: this machine has 1 slot, and 1 job running");
  go("end");
  EXPECT_EQ(first.finish() + second.finish(), 0);
  EXPECT_THAT(trace(), ElementsAre("in", "out", "in", "out"));
}

TEST_F(Slots, WhenMemoryOrDiskIsShortJobsRunOneAtATime) {
  write_workflow(R"(on: push
jobs:
  test:
    strategy: {matrix: {leg: [1, 2]}}
    runs-on: ubuntu-latest
    steps: [run: mkdir ~/in-use && await end && rmdir ~/in-use]
)");
  for (const char* what : {"memory", "disk"}) {
    declare(0, cat("min-free-", what, ": 7PiB"));
    Background run(*this, "heddle run");
    run.await(cat("waiting for ", what));
    go("end");
    EXPECT_EQ(run.finish(), 0) << run.log();
    shell("rm ~/end");
  }
}

TEST_F(Slots, ARunInsideAJobDoesNotWaitForThatJob) {
  declare(0, "slots: 1");
  write(
      "../inner.yml",
      "on: push\njobs: {inner: {runs-on: ubuntu-latest, steps: [run: echo inner >> \"$TRACE\"]}}");
  write_steps("\n- run: heddle run -W ../inner.yml");
  EXPECT_EQ(heddle("run --bind").code, 0);
  EXPECT_THAT(trace(), ElementsAre("inner"));
}

}  // namespace
}  // namespace heddle::test
