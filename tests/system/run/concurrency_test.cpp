#include "rigs/gpu_project.h"
#include "support/os/process_tree.h"

namespace heddle::test {
namespace {

class Concurrency : public testing::Test, public GpuProject {
 protected:
  /// Each run traces its number, and waits for `go` with that number.
  void write_jobs(std::string_view of_workflow, std::string_view of_job = "") const {
    write_workflow(cat("on: push\n", of_workflow,
                       "\njobs:\n  test:\n    runs-on: ubuntu-latest\n    ", of_job, R"(
    steps: [run: echo "$GITHUB_RUN_NUMBER" >> "$TRACE"; await "$GITHUB_RUN_NUMBER"]
  tidy:
    needs: test
    if: always()
    runs-on: ubuntu-latest
    steps: [run: echo "tidy $GITHUB_RUN_NUMBER" >> "$TRACE"]
)"));
  }
};

TEST_F(Concurrency, OneRunIsInProgressAndOnlyTheNewestIsPending) {
  write_jobs("concurrency: ci-${{ vars.NAME }}");
  Background first(*this, "heddle run --var NAME=main");
  await("1");
  Background second(*this, "heddle run --var NAME=main");
  second.await("is pending in the concurrency group \"ci-main\", behind run 1");
  Background third(*this, "heddle run --var NAME=MAIN");
  EXPECT_EQ(second.finish(), 130);
  EXPECT_THAT(second.log(), HasSubstr("superseded in the concurrency group \"ci-main\" by run 3"));
  go("4");
  EXPECT_EQ(heddle("run --var NAME=other").code, 0);
  go("3");
  go("1");
  EXPECT_EQ(first.finish() + third.finish(), 0);
  EXPECT_THAT(trace(), ElementsAre("1", "4", "tidy 4", "tidy 1", "3", "tidy 3"));
}

TEST_F(Concurrency, CancelInProgressWaitsForTheCancelledRunsCleanUp) {
  write_jobs(
      "concurrency: {group: ci, cancel-in-progress: \"${{ github.ref == 'refs/heads/main' }}\"}");
  Background first(*this, "heddle run");
  await("1");
  go("2");
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_EQ(first.finish(), 130);
  EXPECT_THAT(trace(), ElementsAre("1", "tidy 1", "2", "tidy 2"));
}

TEST_F(Concurrency, AJobsGroupCancelsThatJobAloneAlsoInAnotherClone) {
  write_jobs("", "concurrency: {group: gpu, cancel-in-progress: true}");
  Background first(*this, "heddle run");
  await("1");
  shell("cp -a . ../clone");
  Background second(*this, "heddle run -C ../clone");
  EXPECT_EQ(first.finish(), 130);
  go("1");
  EXPECT_EQ(second.finish(), 0);
  EXPECT_THAT(trace(), testing::UnorderedElementsAre("1", "tidy 1", "1", "tidy 1"));
}

TEST_F(Concurrency, ARunThatWasKilledHoldsNothing) {
  write_jobs("concurrency: ci");
  Background first(*this, "heddle run");
  await("1");
  Background second(*this, "heddle run");
  second.await("pending");
  go("2");
  ::kill(-first.pid(), SIGKILL);
  EXPECT_EQ(second.finish(), 0);
}

TEST_F(Concurrency, AKilledCoordinatorsPlaceLastsUntilItsJobsHaveEnded) {
  write_workflow(R"(on: push
concurrency: ci
jobs:
  test:
    runs-on: x
    steps:
      - run: echo "$GITHUB_RUN_NUMBER" >> "$TRACE"; await "$GITHUB_RUN_NUMBER"
      - {if: always(), run: sleep 0.5; echo tidy >> "$TRACE"}
)");
  Background first(*this, "heddle run");
  await("1");
  go("2");
  Background second(*this, "heddle run");
  second.await("pending");
  for (const auto& process : all_processes()) {
    if (process.parent == first.pid()) send_signal(process, SIGKILL);
  }
  EXPECT_EQ(first.finish(), 1);
  EXPECT_EQ(second.finish(), 0);
  EXPECT_THAT(trace(), ElementsAre("1", "tidy", "2", "tidy"));
}

TEST_F(Concurrency, LegsTakeTurnsAndQueueMaxKeepsThemAll) {
  for (const auto& [queue, expected] :
       {std::pair{"single", Strings{"1", "3"}}, {"max", {"1", "2", "3"}}}) {
    write_workflow(cat(R"(on: push
jobs:
  test:
    runs-on: ubuntu-latest
    strategy: {matrix: {leg: [1, 2, 3]}}
    steps: [run: 'mkdir ~/busy; echo ${{ matrix.leg }} >> "$TRACE"; sleep 0.1; rmdir ~/busy']
    concurrency: {group: one, queue: )",
                       queue, "}\n"));
    write("../trace", "");
    EXPECT_EQ(heddle("run").code, expected.size() == 3 ? 0 : 130);
    EXPECT_EQ(trace(), expected);
  }
}

TEST_F(Concurrency, ASupersededJobHidesNoFailure) {
  write_workflow(
      "on: push\njobs:\n  test: {runs-on: x, concurrency: one, strategy: {fail-fast: false, "
      "matrix: {leg: [1, 2, 3]}}, steps: [run: exit 1]}\n");
  EXPECT_EQ(heddle("run").code, 1);
}

TEST_F(Concurrency, AGroupInsideItselfIsADeadlockAndNoWait) {
  write_jobs("concurrency: ci", "concurrency: CI");
  auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("main.yml:6:18: deadlock: the concurrency group \"CI\""));
  write_workflow(
      "on: push\njobs:\n  call: {concurrency: ci, uses: ./.github/workflows/called.yml}\n");
  write(".github/workflows/called.yml",
        "on: workflow_call\nconcurrency: ci\njobs:\n  test: {runs-on: x, steps: [run: 'true']}\n");
  outcome = heddle("run");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("called.yml:2:14: deadlock"));
}

}  // namespace
}  // namespace heddle::test
