// Which earlier figures a benchmark is held against.

#include "rigs/gpu_project.h"
#include "workflow/expr/json.h"

namespace heddle::test {
namespace {

class BenchmarkHistory : public testing::Test, public GpuProject {
 protected:
  BenchmarkHistory() {
    write(".github/heddle.yml", "jobs: {test: {fail-on: [regression]}}\n");
    write_steps(R"yaml(
- run: 'echo "  ADD(n=1):  10 runs - $TIME.00 us/run - 65 kB/run - 5.00 GB/s"')yaml");
  }

  [[nodiscard]] int run_with(int time, const std::string& flags = "") const {
    return heddle(cat("run -q --env TIME=", time, ' ', flags)).code;
  }
  /// The exit codes of a run of each of as many new commits, as "001".
  [[nodiscard]] std::string commit_each(const std::vector<int>& times) const {
    std::string codes;
    for (const int time : times) {
      commit();
      codes += cat(run_with(time));
    }
    return codes;
  }
  /// The runs that the latest run's benchmark was compared with.
  [[nodiscard]] std::string baseline_runs() const {
    const auto job = heddle("show --json").json()["jobs"].array().at(0);
    return expr::to_json(job["benchmarks"].array().at(0)["runs"]);
  }
};

TEST_F(BenchmarkHistory, ASlowCommitAndItsRerunsDoNotHideTheNextSlowdown) {
  EXPECT_EQ(commit_each({1000, 1010, 990, 1005, 995, 1000, 1300}), "0000001");
  for (int again = 0; again < 3; ++again) EXPECT_EQ(heddle("resume").code, 1);
  EXPECT_EQ(commit_each({1000, 1300}), "01");
  EXPECT_EQ(baseline_runs(), "[1,2,3,4,5,6,8,11]");
}

TEST_F(BenchmarkHistory, ASlowdownThatStaysIsAcceptedAfterThreeCommits) {
  EXPECT_EQ(commit_each({1000, 1300, 1300, 1300}), "0111");
  EXPECT_EQ(run_with(1300), 1);
  EXPECT_EQ(commit_each({1300, 1450}), "01");
}

TEST_F(BenchmarkHistory, AmendingASlowCommitDoesNotAcceptIt) {
  EXPECT_EQ(commit_each({1000, 1300}), "01");
  for (int again = 0; again < 4; ++again) {
    shell(cat("git commit -q --allow-empty --amend -m 'try ", again, '\''));
    EXPECT_EQ(run_with(1300), 1) << again;
  }
  EXPECT_EQ(baseline_runs(), "[1]");
}

TEST_F(BenchmarkHistory, AmendingACommitDoesNotMakeItsFindingsKnown) {
  write(".github/heddle.yml", "jobs: {test: {fail-on: [new]}}\n");
  write_steps("\n- run: 'test $TIME = 1 || echo \"a.c:1:2: warning: unused x [-Wunused]\"'");
  EXPECT_EQ(commit_each({1, 2}), "01");
  shell("git commit -q --allow-empty --amend -m typo");
  EXPECT_EQ(run_with(2), 1);
}

TEST_F(BenchmarkHistory, ARerunOfAnOldCommitKeepsItsPlaceAndItsVerdict) {
  EXPECT_EQ(commit_each({1000, 500, 500, 500}), "0000");
  shell("git checkout -q --detach main~3");
  EXPECT_EQ(run_with(1000, "--ref main"), 0);
  EXPECT_EQ(baseline_runs(), "[1]");
  shell("git checkout -q main");
  EXPECT_EQ(commit_each({600}), "1");
  EXPECT_EQ(baseline_runs(), "[1,2,3,4]");
}

TEST_F(BenchmarkHistory, ACommitThatRunsLateIsPlacedByItsDate) {
  shell(R"sh(git add -A
for day in 1 2 3; do GIT_COMMITTER_DATE=2020-01-0${day}T00:00:00Z git commit -q --allow-empty -m $day; done)sh");
  for (const char* commit : {"main~1", "main~2", "main"}) {
    shell(cat("git checkout -q --detach ", commit));
    EXPECT_EQ(run_with(1000, "--ref main"), 0);
  }
  EXPECT_EQ(baseline_runs(), "[2,1]");
}

TEST_F(BenchmarkHistory, LegsOfOneNameKeepTheirOwnHistoriesWhenTheMatrixIsNarrowed) {
  write_workflow(R"yaml(on: push
jobs:
  test:
    name: On ${{ matrix.system }}
    strategy: {matrix: {system: [linux], size: [1, 9]}}
    runs-on: ubuntu-latest
    steps:
      - run: 'echo "  ADD(n=1):  10 runs - $((TIME * ${{ matrix.size }})).00 us/run - 65 kB/run - 5.00 GB/s"'
)yaml");
  commit();
  EXPECT_EQ(run_with(100, "--matrix size:1"), 0);
  EXPECT_EQ(run_with(100, "--matrix size:9"), 0);
  EXPECT_THAT(heddle("bench compare 1 2").err, HasSubstr("no benchmark in common"));
  commit();
  EXPECT_EQ(run_with(100), 0);
  EXPECT_EQ(run_with(200, "--matrix size:1"), 1);
  EXPECT_EQ(baseline_runs(), "[1,3]");
  EXPECT_EQ(heddle("bench compare 3 4").code, 1);
}

}  // namespace
}  // namespace heddle::test
