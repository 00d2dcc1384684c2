#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#include <csignal>

#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {
namespace {

/// The work and a process that escapes its group hold a lock, so a free lock shows that they are
/// gone.
constexpr std::string_view kWorkflow = R"(on: push
jobs:
  work:
    runs-on: ubuntu-latest
    steps:
      - run: |
          exec 9> "$TRACE.lock"
          flock 9
          setsid sleep 100 > /dev/null 2>&1 &
          echo $PPID > "$TRACE.worker"
          echo "$GITHUB_ENV" > "$TRACE.scratch"
          exec perl -e 'open(my $t, ">>", $ENV{TRACE}); print $t "working\n"; close $t; sleep 100'
      - run: echo "plain step" >> "$TRACE"
      - if: cancelled()
        run: echo "cancelled step" >> "$TRACE"; eval "$CLEANUP"
      - if: always()
        run: echo "always step" >> "$TRACE"
  publish:
    needs: work
    runs-on: ubuntu-latest
    steps:
      - run: echo "plain job" >> "$TRACE"
  teardown:
    needs: [work, publish]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - run: echo "teardown after ${{ needs.work.result }} as ${{ job.status }}" >> "$TRACE"
)";

class Cancel : public testing::TestWithParam<int> {
 protected:
  pid_t start_working(const std::string& flags = "") {
    project.write_workflow(kWorkflow);
    project.commit();
    const pid_t pid = project.start("run " + flags);
    project.await("working");
    return pid;
  }

  std::string noted(const std::string& name) const {
    return std::string(trim(read_file(project.path("../trace." + name), kMebibyte)));
  }

  bool nothing_is_left() const {
    const auto lock = open_file(project.path("../trace.lock"), O_RDONLY);
    return ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0 && !exists(parent_path(noted("scratch")));
  }

  Project project;
};

TEST_P(Cancel, RunsTheCleanUpStepsAndJobs) {
  const pid_t pid = start_working();
  ::kill(-pid, GetParam());
  const auto outcome = project.finish(pid);
  EXPECT_EQ(outcome.code, 130);
  EXPECT_THAT(project.trace(), ElementsAre("working", "cancelled step", "always step",
                                           "teardown after cancelled as success"));
  EXPECT_THAT(outcome.out, HasSubstr("Run 1: cancelled"));
  EXPECT_TRUE(nothing_is_left());
}

INSTANTIATE_TEST_SUITE_P(Signals, Cancel, testing::Values(SIGINT, SIGTERM, SIGHUP));

TEST_F(Cancel, ASecondInterruptStopsTheCleanUpToo) {
  const pid_t pid =
      start_working(R"(--env 'CLEANUP=trap "" INT TERM; echo stubborn >> "$TRACE"; sleep 100')");
  ::kill(pid, SIGINT);
  project.await("stubborn");
  ::poll(nullptr, 0, 50);
  ::kill(pid, SIGINT);
  EXPECT_EQ(project.finish(pid).code, 130);
  EXPECT_THAT(project.trace(), ElementsAre("working", "cancelled step", "stubborn"));
  EXPECT_TRUE(nothing_is_left());
}

TEST_F(Cancel, TheCleanUpStepsAndJobsRunAfterAKill) {
  const pid_t pid = start_working();
  ::kill(pid, SIGKILL);
  EXPECT_EQ(project.finish(pid).code, 128 + SIGKILL);
  project.await("teardown after cancelled as success");
  EXPECT_TRUE(eventually([&] { return nothing_is_left(); }));
  EXPECT_THAT(project.trace(), ElementsAre("working", "cancelled step", "always step",
                                           "teardown after cancelled as success"));
}

TEST_F(Cancel, AKilledWorkerFailsItsJobAndLeavesNothing) {
  const pid_t pid = start_working();
  ::kill(std::stoi(noted("worker")), SIGKILL);
  const auto outcome = project.finish(pid);
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("worker ended without a result"));
  EXPECT_THAT(project.trace(), ElementsAre("working", "teardown after failure as success"));
  EXPECT_TRUE(nothing_is_left());
}

TEST_F(Cancel, WhatIsAlwaysWantedGoesOnUndisturbed) {
  project.write_workflow(R"(on: push
jobs:
  step:
    runs-on: ubuntu-latest
    steps:
      - if: always()
        run: echo step >> "$TRACE"; until [ -e "$TRACE.go" ]; do sleep 0.02; done; echo "step done" >> "$TRACE"
  job:
    if: always()
    runs-on: ubuntu-latest
    steps:
      - run: echo job >> "$TRACE"; until [ -e "$TRACE.go" ]; do sleep 0.02; done
      - run: echo "job done" >> "$TRACE"
  queued:
    runs-on: ubuntu-latest
    steps:
      - run: echo queued >> "$TRACE"
)");
  const pid_t pid = project.start("run --concurrent-jobs 2");
  project.await("step");
  project.await("job");
  ::kill(pid, SIGINT);
  ASSERT_TRUE(eventually(
      [&] { return contains(read_file(project.path("../out"), kMebibyte), "cancelling"); }));
  project.write("../trace.go", "");
  EXPECT_EQ(project.finish(pid).code, 130);
  EXPECT_THAT(project.trace(),
              testing::UnorderedElementsAre("step", "job", "step done", "job done"));
}

TEST_F(Cancel, AStepThatIgnoresSignalsGetsInterruptThenTerminateThenKill) {
  project.write_steps(R"(
- timeout-minutes: 0.03
  run: |
    exec perl -e '$| = 1; $SIG{$_} = sub { print "$_[0]\n" } for qw(INT TERM); sleep 1 while 1' >> "$TRACE")");
  EXPECT_EQ(project.heddle("run").code, 1);
  EXPECT_THAT(project.trace(), ElementsAre("INT", "TERM"));
}

TEST_F(Cancel, AClosedOutputCancelsTheRun) {
  project.write_steps(R"(
- run: while sleep 0.02; do echo more; done
- if: always()
  run: echo cleaned >> "$TRACE")");
  EXPECT_EQ(project.shell(R"("$HEDDLE" run | head -n 3 > /dev/null; echo "${PIPESTATUS[0]}")"),
            "130");
  EXPECT_THAT(project.trace(), ElementsAre("cleaned"));
}

}  // namespace
}  // namespace heddle::test
