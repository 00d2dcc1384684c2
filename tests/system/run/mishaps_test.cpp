// The machine lets heddle down while an instance is rented. Every path has a space and an accent.

#include "rigs/fleet_rig.h"

namespace heddle::test {
namespace {

class Mishaps : public FleetRig {
 protected:
  void SetUp() override {
    FleetRig::SetUp();
    if (IsSkipped()) return;
    configure(cat("hosts: {local: {isolation: none}}\nproviders: {cloud: {", install_provider(),
                  ", labels: [rented]}}\n"));
    write_workflow(R"(on: push
jobs:
  work:
    runs-on: rented
    steps:
      - run: echo begun >> "$TRACE"; gate go; seq 100000
      - {if: always(), run: echo cleaned >> "$TRACE"}
)");
    shell("mkdir -p ~/.local/state && mount -t tmpfs -o size=2m state ~/.local/state");
  }

  void TearDown() override {
    if (!IsSkipped()) shell("umount -l ~/.local/state");
    FleetRig::TearDown();
  }

  void fill_disk() const { shell("cat /dev/zero > ~/.local/state/filler 2> /dev/null || true"); }

  /// Runs the workflow, with `mishap` in the middle of its first step.
  Outcome run_through(const std::function<void()>& mishap,
                      const std::string& redirection = "") const {
    const auto pid = start("run " + redirection);
    await("begun");
    mishap();
    open_gate("go");
    const auto outcome = finish(pid);
    EXPECT_THAT(trace(), ElementsAre("start rented", "begun", "cleaned", "stop")) << outcome.err;
    expect_no_remains();
    return outcome;
  }
};

TEST_F(Mishaps, ADiskThatIsFullFromTheStartRentsNothing) {
  fill_disk();
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.log(), HasSubstr("No space left on device"));
  EXPECT_THAT(trace(), IsEmpty());
  expect_no_remains();
  shell("rm ~/.local/state/filler");
  EXPECT_EQ(run_through([] {}).code, 0);
}

TEST_F(Mishaps, ADiskThatFillsUpLosesOnlyHistory) {
  const auto outcome = run_through([&] { fill_disk(); });
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("history of this run is incomplete"), HasSubstr("No space left")));
  EXPECT_EQ(heddle("runs").code, 0);
  EXPECT_EQ(heddle("show").code, 0);
}

TEST_F(Mishaps, ADiskThatIsFullForAWhileLosesNothing) {
  write_steps(R"yaml(
- run: echo begun >> "$TRACE"; gate go; seq 50000; gate freed)yaml");
  const auto pid = start("run");
  await("begun");
  fill_disk();
  open_gate("go");
  EXPECT_TRUE(
      eventually([&] { return contains(read_file(path("../out"), kMebibyte), "] 50000\n"); }));
  shell("rm ~/.local/state/filler");
  open_gate("freed");
  const auto outcome = finish(pid);
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.err, IsEmpty());
  EXPECT_THAT(heddle("show").out, HasSubstr("Run 1: success"));
  EXPECT_EQ(shell("\"$HEDDLE\" logs | grep -c '] [0-9]*$'"), "50000");
}

TEST_F(Mishaps, AReadOnlyStateFolderRentsNothingAndItsHistoryStillReads) {
  ASSERT_EQ(run_through([] {}).code, 0);
  shell("mount -o remount,ro ~/.local/state; : > \"$TRACE\"");
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("Read-only file system"), HasSubstr("XDG_STATE_HOME")));
  EXPECT_THAT(trace(), IsEmpty());
  EXPECT_THAT(heddle("runs").out, HasSubstr("success"));
  EXPECT_THAT(heddle("logs").out, HasSubstr("100000"));
}

TEST_F(Mishaps, ARunNeedsNoStandardDescriptors) {
  EXPECT_EQ(run_through([] {}, "<&- >&- 2>&-").code, 0);
}

TEST_F(Mishaps, AReaderThatLeavesCancelsTheRun) {
  EXPECT_EQ(run_through([] {}, "> >(grep -qx '.* 1000')").code, 130);
}

TEST_F(Mishaps, OutputThatIsLostIsAFailure) {
  const auto outcome = run_through([] {}, "> /dev/full");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_EQ(outcome.err, "heddle: cannot write the output: No space left on device\n");
  for (const char* command : {"show --json", "logs", "report", "runs", "check", "plan", "eval 1"})
    EXPECT_EQ(heddle(cat(command, " > /dev/full")).code, 1) << command;
}

}  // namespace
}  // namespace heddle::test
