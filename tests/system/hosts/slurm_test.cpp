// Jobs as allocations of a real Slurm.

#include "rigs/fleet_rig.h"

namespace heddle::test {
namespace {

using testing::AllOf;

class Slurm : public FleetRig {
 protected:
  void SetUp() override {
    FleetRig::SetUp();
    if (IsSkipped()) return;
    start_slurm();
    use("{gres: 'gpu:h100'}");
  }

  void use(std::string_view slurm, std::string_view more = "labels: batch, isolation: none") const {
    configure(cat("hosts: {cluster: {slurm: ", slurm, ", ", more, "}}\n"));
  }

  /// A job that saves an artifact and then waits; its second attempt does not.
  void write_waiting_job() const {
    write_job("batch", R"yaml(
- run: echo 1 > file
- {uses: actions/upload-artifact@v4, with: {path: file}}
- run: echo "attempt $SLURM_JOB_ID" >> "$TRACE"; gate open
- {if: always(), run: echo tidied > /dev/null})yaml");
  }
  void await_attempts(std::size_t count) const {
    ASSERT_TRUE(eventually([&] { return trace().size() == count; }));
  }
  void preempt() const { shell("srun --partition=urgent --cpus-per-task=16 --chdir=/ true 2>&1"); }
};

TEST_F(Slurm, AShellHasANewAllocation) {
  write_job("[batch, gpu]", "\n- run: echo $SLURM_JOB_ID > first; false");
  EXPECT_EQ(heddle("run").code, 1);
  const auto outcome =
      heddle("shell <<< 'test $SLURM_JOB_ID -gt $(cat first) && echo $CUDA_VISIBLE_DEVICES'");
  EXPECT_EQ(outcome.out, "0\n") << outcome.err;
  expect_no_remains();
}

TEST_F(Slurm, AJobIsAnAllocationWithItsLabelsGpusAndItsTimeout) {
  write_workflow(R"yaml(on: push
jobs:
  test:
    runs-on: h100-2gpu
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: |
          echo "$CUDA_VISIBLE_DEVICES $HEDDLE_GPUS $HEDDLE_GPU_ARCHS ${HEDDLE_LEASE-none} $(cat file)" >> "$TRACE"
          squeue --noheader --format='%b %l %k' >> "$TRACE"
          scontrol show step | grep -o ' CPUs=[0-9]*' | xargs >> "$TRACE"
)yaml");
  write("file", "sources");
  const auto outcome = heddle("run");
  ASSERT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(trace(),
              ElementsAre("0,1 0,1 sm_90 none sources",
                          testing::EndsWith("gpu:h100:2 25:00 example/project, run 1, job test"),
                          "CPUs=10"));
  EXPECT_THAT(outcome.out, HasSubstr("on cluster; held 2 GPUs"));
  EXPECT_EQ(remains(), "");
}

TEST_F(Slurm, TheLabelPicksAmongTheClustersTypesAndThePartitionCapsTheTime) {
  use("{partition: short}", cat("labels: a100, mounts: ['", path("../trace"), "']"));
  write_job("a100", "\n- run: echo \"$CUDA_VISIBLE_DEVICES\" /dev/nvidia? >> \"$TRACE\"");
  const auto outcome = heddle("run");
  ASSERT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(trace(), ElementsAre("2 /dev/nvidia0 /dev/nvidia1"));
  EXPECT_THAT(outcome.out,
              HasSubstr("its time limit is 30m00s, the most that the partition allows"));
}

TEST_F(Slurm, WhatTheClusterCannotGrantHasNoHost) {
  write_job("h100-8gpu", "\n- run: 'true'");
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("cannot use cluster: "),
                                 HasSubstr("configuration is not available")));
  EXPECT_EQ(remains(), "");
  use("{gres: 'gpu:b200'}");
  EXPECT_THAT(heddle("doctor").out,
              AllOf(HasSubstr("1 node idle"), HasSubstr("no node has the type \"b200\"")));
}

TEST_F(Slurm, ThePendingReasonShowsAndACancelRemovesPendingAndRunningJobs) {
  write_workflow(R"yaml(on: push
jobs:
  test:
    runs-on: h100-2gpu
    strategy: {matrix: {leg: [1, 2]}}
    steps: [run: echo running >> "$TRACE"; sleep 1000, {if: always(), run: echo tidied >> "$TRACE"}]
)yaml");
  Background run(*this, "heddle run");
  await("running");
  run.await(": Resources");
  EXPECT_THAT(run.log(), HasSubstr("waiting in the queue of cluster as Slurm job "));
  run.signal(SIGINT);
  EXPECT_EQ(run.finish(), 130);
  EXPECT_THAT(trace(), ElementsAre("running", "tidied"));
  EXPECT_EQ(remains(), "");
}

TEST_F(Slurm, AFailedTestIsNotRetried) {
  write_job("batch", "\n- run: echo attempt >> \"$TRACE\"; exit 3");
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("exit code 3"), Not(HasSubstr("Slurm ended"))));
  EXPECT_THAT(trace(), ElementsAre("attempt"));
}

TEST_F(Slurm, APreemptedJobRunsOnceMore) {
  write_waiting_job();
  Background run(*this, "heddle run");
  await_attempts(1);
  preempt();
  await_attempts(2);
  open_gate("open");
  EXPECT_EQ(run.finish(), 0) << run.log();
  EXPECT_THAT(run.log(), HasSubstr("second attempt (cluster: Slurm preempted the job)"));
  EXPECT_EQ(records("job-retried").size(), 1U);
}

TEST_F(Slurm, ANodeFailureIsRetriedOnlyOnce) {
  write_waiting_job();
  Background run(*this, "heddle run");
  for (const std::size_t attempt : {1U, 2U}) {
    await_attempts(attempt);
    shell(
        "scontrol update NodeName=node State=DOWN Reason=test; scontrol update NodeName=node "
        "State=RESUME");
  }
  EXPECT_EQ(run.finish(), 1);
  EXPECT_THAT(run.log(),
              HasSubstr("cluster: Slurm ended the job after a node failure; it runs once more"));
  EXPECT_EQ(trace().size(), 2U);
  EXPECT_EQ(heddle("recover").code, 0);
  expect_no_remains();
}

TEST_F(Slurm, TheTimeLimitIsATimeoutAndIsNotRetried) {
  write_waiting_job();
  Background run(*this, "heddle run");
  await_attempts(1);
  shell("scontrol update JobId=\"$(squeue --noheader --format=%i)\" EndTime=now+1");
  EXPECT_EQ(run.finish(), 1);
  EXPECT_THAT(run.log(), AllOf(HasSubstr("timed out after"),
                               HasSubstr("Slurm ended the job at its time limit")));
  EXPECT_EQ(trace().size(), 1U);
}

// Such a task is one for which srun exits with 0.
TEST_F(Slurm, AJobThatIsKilledFromOutsideIsNoSuccess) {
  write_job("batch", "\n- run: trap '' INT TERM; echo running >> \"$TRACE\"; gate never");
  Background run(*this, "heddle run");
  await("running");
  shell("scancel --me");
  EXPECT_EQ(run.finish(), 1);
  EXPECT_THAT(run.log(), HasSubstr("cluster: the job was cancelled in Slurm, and not by this run"));
}

TEST_F(Slurm, AStepThatEndsWellOnSlurmsSignalIsNoSuccess) {
  write_job("batch", "\n- run: trap 'exit 0' TERM; echo running >> \"$TRACE\"; sleep 1000 & wait");
  Background run(*this, "heddle run");
  await("running");
  shell("scancel --me");
  EXPECT_EQ(run.finish(), 1);
  EXPECT_THAT(run.log(), HasSubstr("cancelled in Slurm"));
}

TEST_F(Slurm, AJobNeedsNoPathFromTheRunAndSaysIfItGetsAnotherGpu) {
  use("{args: --export=HOME}", cat("labels: b200, isolation: none, work-dir: ", rig, "/work"));
  write_job("b200", "\n- run: ls /");
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(outcome.out,
              HasSubstr("its labels ask for 1 NVIDIA B200 GPU, and it gets \"gpu:1\""));
}

TEST_F(Slurm, AClusterIsReachedThroughALoginNode) {
  const auto login =
      start_host("cluster", "labels: batch, slurm: {args: [\"--comment=it's $(odd)\"]}");
  write_file(folder_of("cluster") + "/home/.bashrc",
             cat("printf Welcome; export SLURM_CONF=", environment["SLURM_CONF"], '\n'));
  configure(cat("hosts: {", login, "}\n"));
  write_job("batch", "\n- run: squeue --noheader --format=%k >> \"$TRACE\"");
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(trace(), ElementsAre("it's $(odd)"));
  EXPECT_THAT(heddle("doctor").out,
              AllOf(HasSubstr("partition gpu"), HasSubstr("ran on node with gpu:1")));
}

TEST_F(Slurm, AHiddenPartitionsWholeCardsThatTakeJobsAreChosen) {
  // Slurm hides nothing from root.
  write(
      "../bin/sinfo",
      "#!/bin/sh\nexec setpriv --reuid=65534 --regid=65534 --clear-groups /usr/bin/sinfo \"$@\"\n");
  shell("chmod a+rx \"$RIG\" \"$RIG/slurm\"; ! sinfo --noheader | grep mixed && sinfo | grep gpu");
  use("{partition: mixed}", "labels: [a100, batch], isolation: none");
  write_workflow(R"yaml(on: push
jobs:
  test:
    runs-on: ${{ matrix.label }}
    strategy: {matrix: {label: [a100, batch]}, max-parallel: 1}
    steps: [run: 'squeue --noheader --jobs=$SLURM_JOB_ID --format="%b %l %C" >> "$TRACE"']
)yaml");
  const auto outcome = heddle("run");
  ASSERT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(trace(), ElementsAre(testing::EndsWith("gpu:a100:1 45:00 5"), "N/A 45:00 4"));
}

TEST_F(Slurm, TheSitesOwnNumberOfCpusIsKept) {
  shell("scontrol update PartitionName=gpu JobDefaults=DefCpuPerGPU=2");
  write_job("h100", "\n- run: echo $SLURM_CPUS_ON_NODE >> \"$TRACE\"");
  EXPECT_EQ(heddle("run").code, 0);
  shell("scontrol update PartitionName=short OverSubscribe=EXCLUSIVE");
  use("{partition: short, gres: 'gpu:h100'}");
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_THAT(trace(), ElementsAre("2", "16"));
}

TEST_F(Slurm, AWaitForAnAdministratorIsExplainedWheneverItsReasonChanges) {
  shell("scontrol update NodeName=node State=DRAIN Reason=repair");
  write_job("batch", "\n- run: 'true'");
  Background run(*this, "heddle run");
  run.await("are down, drained or reserved; \"sinfo -R\" tells why");
  use("{}", "timeout: 1s");
  EXPECT_THAT(heddle("doctor").out, HasSubstr("no node was tried"));
  shell("scontrol hold \"$(squeue --noheader --format=%i)\"");
  run.await("JobHeldAdmin; only an administrator can release it");
  shell(
      "scontrol update NodeName=node State=RESUME; scontrol release \"$(squeue --noheader "
      "--format=%i)\"");
  EXPECT_EQ(run.finish(), 0) << run.log();
  expect_no_remains();
}

TEST_F(Slurm, TheRecordsThatTheFirstReleaseStoredAreRecovered) {
  shell("sbatch --job-name=heddle-old --output=/dev/null --wrap 'sleep 999'");
  const auto store = [&](std::string_view name, std::string_view kind, std::string_view details) {
    write(cat("../home/.local/state/heddle/ledger/", name),
          cat(R"({"format":1,"kind":")", kind,
              R"(","details":{"access":{"name":"cluster","ssh":"","ssh_args":[],)",
              R"("slurm":{"partition":"","gres":"gpu:h100","args":[]},"timeout":30},)", details,
              R"(,"variables":{"SLURM_CONF":")", environment["SLURM_CONF"],
              R"("}},"owner":{"pid":0,"start_time":0},"since":)", trim(shell("date +%s")), "}\n"));
  };
  store("0123456789abcdef", "allocation", R"("name":"heddle-old")");
  store("0123456789abcdef-node", "visit", R"("profile":{"isolation":"none"},"node":"node")");
  const auto outcome = heddle("recover");
  EXPECT_EQ(outcome.log(), "heddle: the Slurm job heddle-old on cluster is gone\n");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_EQ(shell("squeue --noheader --name=heddle-old; ls ~/.local/state/heddle/ledger"), "");
  EXPECT_THAT(shell("squeue --noheader --states=all --format=%j"), HasSubstr("heddle-cleanup-"));
}

TEST_F(Slurm, WhatWaitingCannotMendIsRefusedWithTheRemedy) {
  write_job("batch", "\n- run: echo ran >> \"$TRACE\"");
  const auto refusal = [&] {
    const auto outcome = heddle("run");
    EXPECT_EQ(outcome.code, 3) << outcome.log();
    return outcome.out;
  };
  use("{partition: short, args: --time=90}");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("would wait for ever: Partition"),
                               HasSubstr("lower its timeout-minutes")));
  use("{partition: absent}");
  EXPECT_THAT(refusal(), HasSubstr("correct hosts.cluster.slurm.partition"));

  // A site may keep srun from its login nodes with a program in its place.
  use("{}");
  write("../bin/srun", "#!/bin/sh\necho 'Please use a batch script.' >&2; exit 1\n");
  EXPECT_THAT(refusal(),
              AllOf(HasSubstr("Please use a batch script."), HasSubstr("sbatch --gres")));
  const auto doctor = heddle("doctor");
  EXPECT_EQ(doctor.code, 1);
  EXPECT_THAT(doctor.out, HasSubstr("Please"));
  write("../bin/srun", "#!/bin/sh\nexec sleep 1000\n");
  use("{}", "labels: batch, timeout: 1s");
  EXPECT_THAT(refusal(), HasSubstr("srun has not got the job into the queue"));
  EXPECT_THAT(trace(), IsEmpty());
  expect_no_remains();
}

TEST_F(Slurm, ANodeWithoutUserNamespacesRunsNothingUnconfined) {
  // The limit is that of a new namespace, in which bubblewrap has no other rights.
  write("../bin/bwrap", R"sh(#!/bin/sh
exec unshare --user --map-root-user sh -c 'echo 0 > /proc/sys/user/max_user_namespaces &&
  exec /usr/bin/bwrap --unshare-user "$@"' sh "$@"
)sh");
  use("{}", cat("labels: batch, mounts: ['", path("../trace"), "']"));
  write_job("batch", "\n- run: echo ran >> \"$TRACE\"");
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 3) << outcome.log();
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("on a node of cluster, the sandbox cannot start"),
                                 HasSubstr("namespace"), HasSubstr("hosts.cluster.isolation")));
  EXPECT_THAT(trace(), IsEmpty());
  EXPECT_THAT(heddle("doctor --json").out, HasSubstr("hosts.cluster.isolation can be"));
}

TEST_F(Slurm, ACrashWhileHeddleIsCopiedLeavesNothingOnTheNode) {
  write("../bin/head", "#!/bin/sh\necho copying >> \"$TRACE\"; exec sleep 1000\n");
  write_job("batch", "\n- run: 'true'");
  Background run(*this, "heddle run");
  await("copying");
  for (const int signal : {SIGSTOP, SIGKILL}) {
    for (const char* role : {"run", "remote-proxy"}) signal_all(role, signal);
  }
  EXPECT_EQ(heddle("recover").code, 0);
  expect_no_remains();
}

// The rig confines no memory, so the line is that of task_cgroup_memory.c since Slurm 23.02.
TEST_F(Slurm, RunningOutOfMemoryIsKnownByTheNewWordingToo) {
  write("../bin/srun", R"sh(#!/bin/sh
/usr/bin/srun "$@"
echo 'slurmstepd: error: Detected 1 oom_kill event in StepId=1.0.' >&2
)sh");
  write_job("batch", "\n- run: echo running >> \"$TRACE\"; gate never");
  Background run(*this, "heddle run");
  await("running");
  signal_all("remote-agent", SIGKILL);
  EXPECT_EQ(run.finish(), 1);
  EXPECT_THAT(run.log(), HasSubstr("ran out of the memory that Slurm gave it"));
}

/// With a real slurmdbd. It takes a while to start, so there is one test.
class SlurmAccounting : public Slurm {
 protected:
  SlurmAccounting() { environment["RIG_ACCOUNTING"] = "1"; }

  Outcome run_with(std::string_view args, int code) const {
    use(cat("{gres: 'gpu:h100', args: [", args, "]}"));
    write("../trace", "");
    auto outcome = heddle("run");
    EXPECT_EQ(outcome.code, code) << outcome.log();
    return outcome;
  }
};

TEST_F(SlurmAccounting, AJobFitsItselfToTheLimitsOrIsRefusedAndWaitsOnlyForItsLike) {
  shell(R"sh(sacctmgr --immediate <<END
add qos brief MaxWall=120
add qos strict MaxWall=60 MaxTRESPerJob=cpu=2 Flags=DenyOnLimit
add qos plain MaxTRESPerUser=gres/gpu=0
add qos single MaxJobsPerUser=1 MaxSubmitJobsPerUser=2
modify account root set QOS=normal,brief,strict,plain,single
add account ci MaxWall=100
add account small GrpTRES=cpu=2
add user root Account=ci,small
modify user root where Account=root set MaxSubmitJobs=0
exit
END)sh");
  write_job("h100",
            "\n- run: squeue --noheader --jobs=$SLURM_JOB_ID --format='%l %C' >> \"$TRACE\"");
  EXPECT_THAT(run_with("-Aci, --qos=plain, --time=5", 3).out,
              AllOf(HasSubstr("QOSMaxGRESPerUser"), HasSubstr("the job alone is more")));
  EXPECT_THAT(run_with("-Aci, --qos=brief", 0).out, HasSubstr("the most that its QOS allows"));
  EXPECT_THAT(trace(), ElementsAre("2:00:00 5"));
  EXPECT_THAT(run_with("-Asmall", 0).out, HasSubstr("it gets 2 CPUs"));
  EXPECT_THAT(run_with("-Aci", 0).out, HasSubstr("the most that your Slurm account allows"));
  EXPECT_THAT(trace(), ElementsAre("1:40:00 5"));
  EXPECT_THAT(run_with("-Aci, --qos=strict", 0).out, HasSubstr("it gets 2 CPUs"));
  EXPECT_THAT(trace(), ElementsAre("1:00:00 2"));
  EXPECT_THAT(run_with("-Aci, --qos=brief, --time=200", 3).out,
              AllOf(HasSubstr("QOSMaxWallDurationPerJobLimit"), HasSubstr("timeout-minutes")));

  // A job of another account does not explain a limit of 0.
  const auto other = shell("sbatch --parsable --hold --account=ci --chdir=/ --wrap true");
  EXPECT_THAT(run_with("", 3).out,
              AllOf(HasSubstr("AssocMaxSubmitJobLimit"), HasSubstr("add the right --account")));
  shell("scancel " + other);

  write_workflow(R"yaml(on: push
jobs:
  test:
    runs-on: batch
    timeout-minutes: 5
    strategy: {matrix: {leg: [1, 2, 3]}}
    steps: [run: gate open]
)yaml");
  use("{args: [-Aci, --qos=single]}");
  Background run(*this, "heddle run");
  run.await("you have as many jobs in its queue as you may");
  run.await(": QOSMaxJobsPerUserLimit");
  open_gate("open");
  EXPECT_EQ(run.finish(), 0) << run.log();
  expect_no_remains();
}

TEST_F(Slurm, AMatrixOf256LegsTakesLittleMemory) {
  use("{args: --cpus-per-task=1}");
  Strings legs;
  for (int leg = 0; leg < 256; ++leg) legs.push_back(cat(leg));
  write_workflow(cat(
      "on: push\njobs:\n  test:\n    runs-on: batch\n    strategy: {matrix: {leg: [", join(legs),
      "]}}\n", "    steps: [run: 'echo ${{ matrix.leg }} >> \"$TRACE\"']\n",
      "  last: {needs: test, runs-on: batch, steps: [run: echo last >> \"$TRACE\"; gate open]}\n"));
  Background run(*this, "heddle run");
  while (eventually([&, before = trace().size()] { return trace().size() > before; }) &&
         !has(trace(), "last"))
    continue;
  std::size_t kibibytes = 0;
  for (const auto& process : processes("run")) {
    const auto status = read_attribute(cat("/proc/", process.pid, "/status"));
    kibibytes += std::stoul(status.substr(status.find("VmHWM:") + 6));
  }
  open_gate("open");
  EXPECT_EQ(run.finish(), 0) << run.log();
  legs.emplace_back("last");
  EXPECT_THAT(trace(), testing::UnorderedElementsAreArray(legs));
  EXPECT_THAT(kibibytes, AllOf(testing::Gt(0U), testing::Lt(100'000'000U / 1024)));
  RecordProperty("peak_kibibytes", cat(kibibytes));
  EXPECT_EQ(remains(), "");
}

}  // namespace
}  // namespace heddle::test
