#include "rigs/gpu_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;

class Lease : public testing::Test, public GpuProject {
 protected:
  /// A command that notes its GPUs in the trace, and keeps them until `go(name)`.
  static std::string holder(const std::string& name, const std::string& flags = "") {
    return cat("heddle lease ", flags, " -- sh -c 'echo ", name,
               R"( $HEDDLE_GPUS >> "$TRACE"; await )", name, "'");
  }

  /// Kills a holder that has started `leftover`, and returns the pid of that.
  std::string kill_holder_of(const std::string& leftover) const {
    Background dead(
        *this, cat("heddle lease -- sh -c ", shell_quote(leftover + " & echo $! started; wait")));
    dead.await("started");
    dead.signal(SIGKILL);
    dead.finish();
    return words(dead.log()).at(0);
  }
};

TEST_F(Lease, PassesOnStreamsArgumentsAndTheExitCode) {
  declare(2);
  const auto outcome = heddle(
      R"(lease --gpus 2 -- sh -c 'cat; echo "$1 $CUDA_VISIBLE_DEVICES $HEDDLE_GPU_ARCHS"; exit 7' sh '--gpus $(x)' <<< in)");
  EXPECT_EQ(outcome.code, 7);
  EXPECT_EQ(outcome.log(), "in\n--gpus $(x) GPU-a,GPU-b sm_90\n");
  EXPECT_EQ(heddle("lease printenv HEDDLE_GPUS").out, "GPU-a\n");
  EXPECT_EQ(heddle("lease -- sh -c 'kill -SEGV $$'").code, 139);
}

TEST_F(Lease, SaysWhyItCannotBeHad) {
  declare(2);
  write("../plain", "");
  for (const auto& [arguments, expected] :
       StringMap{{"--gpus 3 -- true",
                  "3 heddle: the lease asks for 3 GPUs, and this machine has 2 H100 (sm_90)"},
                 {"--label a100 -- true", "3 heddle: the lease asks for 1 NVIDIA A100 GPU"},
                 {"--label tinybox -- true", "2 heddle: --label \"tinybox\" asks for no GPU"},
                 {"--gpus 0 -- true", "2 heddle: --gpus must be 1 or more"},
                 {"--gpu GPU -- true", "2 heddle: --gpu: several GPUs begin with"},
                 {"--gpus 1", "2 heddle: give the command"},
                 {"-- no-such-program", "127 heddle: no-such-program: command not found"},
                 {"-- ../plain", "126 heddle: cannot start"}}) {
    const auto outcome = heddle("lease " + arguments);
    EXPECT_THAT(cat(outcome.code, ' ', outcome.err), testing::StartsWith(expected));
  }
  EXPECT_THAT(gpus("state"), ElementsAre("free", "free"));
}

TEST_F(Lease, IsFirstComeFirstServedAndAllAtOnce) {
  declare(2);
  const Background first(*this, holder("first"));
  await("first GPU-a");
  Background both(*this, holder("both", "--gpus 2"));
  both.await(cat("; process ", first.pid(), ')'));
  EXPECT_THAT(both.log(), HasSubstr("waiting for 2 GPUs: GPU-a is held by "));
  Background last(*this, holder("last"));
  last.await("1 ahead in the queue");

  const auto listed = heddle("gpus --json").json().array();
  EXPECT_EQ(listed.at(0)["holder"]["pid"].to_number(), first.pid());
  EXPECT_EQ(listed.at(1)["state"].string(), "free");
  EXPECT_EQ(listed.at(1)["queue"].array().at(1)["pid"].to_number(), last.pid());
  EXPECT_THAT(heddle("gpus").out, AllOf(HasSubstr("held by "), HasSubstr("waiting: ")));

  for (const char* name : {"last", "both", "first"}) go(name);
  EXPECT_EQ(both.finish() + last.finish(), 0);
  EXPECT_THAT(trace(), ElementsAre("first GPU-a", "both GPU-a,GPU-b", "last GPU-a"));
  EXPECT_THAT(list_directory(path("../locks")), IsEmpty());
}

TEST_F(Lease, AWaiterThatLeavesOrDiesHoldsNobodyUp) {
  declare(2);
  const Background first(*this, holder("first"));
  await("first GPU-a");
  for (const int signal : {SIGINT, SIGKILL}) {
    Background both(*this, holder("both", "--gpus 2"));
    both.await("waiting");
    Background next(*this, "heddle lease -- true");
    next.await("waiting");
    both.signal(signal);
    EXPECT_EQ(both.finish(), 128 + signal);
    EXPECT_EQ(next.finish(), 0);
  }
}

TEST_F(Lease, ASignalReachesTheCommandAndNothingOutlivesIt) {
  declare(1);
  Background leased(
      *this,
      R"(heddle lease -- sh -c 'trap "exit 9" USR1; setsid sleep 100 & echo $! started; wait')");
  leased.await("started");
  leased.signal(SIGUSR1);
  EXPECT_EQ(leased.finish(), 9);
  EXPECT_FALSE(is_running(words(leased.log()).at(0)));
}

TEST_F(Lease, TheNextTakerEndsWhatADeadHolderLeft) {
  declare(1);
  for (const char* leftover :
       {"setsid sleep 100", "env -i /bin/sleep 100", "trap '' TERM; sleep 100"}) {
    const auto pid = kill_holder_of(leftover);
    EXPECT_THAT(gpus("state"), ElementsAre("busy"));
    EXPECT_TRUE(is_running(pid));
    EXPECT_EQ(heddle(cat("lease -- sh -c 'cat /proc/", pid, "/cmdline 2>&-; true'")).out, "")
        << leftover;
    EXPECT_THAT(list_directory(path("../locks")), IsEmpty());
  }
}

TEST_F(Lease, ADamagedRecordGivesNoGpuAway) {
  declare(1);
  const Background first(*this, holder("first"));
  await("first GPU-a");
  for (const char* damage : {"echo '{\"held\": 3' | tee ../locks/*", "rm ../locks/*"}) {
    shell(damage);
    const Background second(*this, holder("second"));
    second.await("waiting for 1 GPU");
    EXPECT_THAT(gpus("state"), ElementsAre("leased"));
  }
  EXPECT_THAT(trace(), ElementsAre("first GPU-a"));
}

TEST_F(Lease, ADeadHoldersDamagedRecordStillLeadsToItsProcesses) {
  declare(1);
  const auto pid = kill_holder_of("sleep 100");
  shell("truncate -s 5 ../locks/*");
  EXPECT_EQ(heddle("lease -- true").code, 0);
  EXPECT_FALSE(is_running(pid));
}

TEST_F(Lease, PlantedFilesAreNeitherFollowedNorBelieved) {
  declare(1);
  const Background bystander(*this, "await never");
  const auto name = [](char digit) {
    return cat("ticket-0000000000000001-", std::string(32, digit));
  };
  write("../precious", "precious");
  write("../locks/" + name('1'),
        cat(R"({"format": 1, "held": ["gpu GPU-a"], "pid": )", bystander.pid(), "}"));
  write("../verdict", R"({"format": 1, "gpu": "GPU-a", "quarantined": true, "time": 1})");
  shell(cat("cd ../locks && ln -s ../precious ", name('2'), " && mkfifo verdict-0 ", name('3'),
            " && mkdir ", name('4'), " && ln ../precious ", name('5'),
            " && truncate -s 8G verdict-1 ", name('6'),
            " && ln -s ../verdict verdict-2 && touch ticket-"));
  EXPECT_EQ(heddle("lease -- printenv HEDDLE_GPUS").log(), "GPU-a\n");
  EXPECT_TRUE(is_running(cat(bystander.pid())));
  EXPECT_EQ(shell("cat ../precious"), "precious");
}

TEST_F(Lease, WithoutALockFolderOnlyJobsThatNeedNoGpuRun) {
  declare(1);
  write("../locks", "a file");
  write_workflow(R"(on: push
jobs:
  cpu: {runs-on: ubuntu-latest, steps: [run: echo cpu >> "$TRACE"]}
  gpu: {runs-on: gpu, steps: [run: echo gpu >> "$TRACE"]}
)");
  for (const char* command : {"run", "lease -- sh -c 'echo leased >> \"$TRACE\"'", "doctor"}) {
    const auto outcome = heddle(command);
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(outcome.log(), HasSubstr("sudo install -d -m 1777"));
  }
  EXPECT_THAT(trace(), ElementsAre("cpu"));
}

TEST_F(Lease, ARunInsideALeaseSharesOutThatLeasesGpus) {
  declare(3);
  const Background other(*this, holder("other"));
  await("other GPU-a");
  write_workflow(R"(on: push
jobs:
  test:
    strategy: {matrix: {leg: [1, 2]}}
    runs-on: gpu
    steps:
      - run: mkdir ~/in-use && echo $HEDDLE_GPUS >> "$TRACE" && sleep 0.1 && rmdir ~/in-use
)");
  EXPECT_EQ(heddle("lease -- heddle run").code, 0);
  EXPECT_THAT(trace(), ElementsAre("other GPU-a", "GPU-b", "GPU-b"));
}

TEST_F(Lease, CtestRunsAsManyTestsAtOnceAsThereAreGpus) {
  declare(3);
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
project(resources NONE)
enable_testing()
foreach(number RANGE 1 6)
  add_test(NAME t${number} COMMAND sh ${CMAKE_SOURCE_DIR}/one.sh)
  set_tests_properties(t${number} PROPERTIES RESOURCE_GROUPS gpus:1)
endforeach()
)");
  // Each test waits until both GPUs have been in use, so tests that ran one by one would hang.
  write("one.sh", R"(set -e
gpu=$CTEST_RESOURCE_GROUP_0_GPUS
mkdir "busy-$gpu" && touch "$HOME/$gpu" && echo "$gpu" >> "$TRACE"
await id:0,slots:1 && await id:1,slots:1 && rmdir "busy-$gpu"
)");
  const std::string script =
      R"(cmake -B "$HOME/build" && cd "$HOME/build" && ctest -j6 --resource-spec-file "$CTEST_RESOURCE_SPEC_FILE")";
  write_job("2gpu", "\n- run: " + script);
  for (const auto& command :
       {std::string("run --bind"), cat("lease --gpus 2 -- sh -c '", script, "'")}) {
    const auto outcome = heddle(command);
    EXPECT_EQ(outcome.code, 0) << outcome.log();
  }
  EXPECT_THAT(trace(), AllOf(testing::SizeIs(12),
                             testing::Each(testing::AnyOf("id:0,slots:1", "id:1,slots:1"))));
}

}  // namespace
}  // namespace heddle::test
