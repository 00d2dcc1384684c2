// Past runs: looking at them, and judging later runs by them.

#include <csignal>

#include "rigs/gpu_project.h"
#include "workflow/expr/json.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

class History : public testing::Test, public GpuProject {
 protected:
  /// A job that prints the file "output".
  void print_in_job(std::string_view label = "ubuntu-latest") const {
    write_job(label, "\n- uses: actions/checkout@v4\n- run: cat output; cp output copy.jsonl");
  }
  void fail_on(std::string_view gates) const {
    write(".github/heddle.yml", cat("jobs: {test: {fail-on: [", gates, "]}}\n"));
  }
  void use_gpu(std::string_view model) const {
    configure(cat("hosts: {local: {gpus: [{id: GPU-a, vendor: nvidia, model: ", model,
                  ", arch: sm_90, memory: 80GiB}]}}\n"));
  }

  /// The console of `test-backend-ops perf`, for names and microseconds.
  static std::string timings(const std::vector<std::pair<std::string, int>>& cases) {
    std::string text;
    for (const auto& [name, time] : cases)
      text += cat("  ", name, "(n=1):  10 runs - ", time, ".00 us/run - 65 kB/run - 5.00 GB/s\n");
    return text;
  }
  /// The same as the HRX pipeline's JSON Lines.
  static std::string lines(const std::vector<std::pair<std::string, int>>& cases) {
    std::string text;
    for (const auto& [name, time] : cases)
      text += cat(R"({"backend": "B", "case": ")", name,
                  R"(", "op": "ADD", "runs": 9, "time_us": )", time, "}\n");
    return text;
  }

  [[nodiscard]] Outcome run_committed(std::string_view output) const {
    write("output", output);
    commit();
    return heddle("run -q");
  }
  [[nodiscard]] expr::Value job() const {
    return heddle("show --json").json()["jobs"].array().at(0);
  }
  [[nodiscard]] static Strings each(const expr::Value& list, std::string_view field) {
    Strings values;
    for (const auto& item : list.array()) values.push_back(item[field].to_string());
    return values;
  }
  [[nodiscard]] Strings listed(const std::string& flags = "") const {
    return each(heddle("runs --json " + flags).json(), "run");
  }
  [[nodiscard]] std::string runs_folder() const {
    return shell("echo ~/.local/state/heddle/runs/*");
  }
};

TEST_F(History, RunsListsAndFiltersAndShowHasEachStep) {
  EXPECT_THAT(heddle("runs").out, HasSubstr("has had no run"));
  EXPECT_EQ(heddle("show").code, 2);
  declare(1);
  write_job("h100", "\n- {name: Build, run: 'true'}\n- {name: Test, run: 'exit $CODE'}");
  shell("git add -A && git commit -qm 'Add \x1b[31mkernels'");
  EXPECT_EQ(heddle("run --env CODE=0").code, 0);
  EXPECT_EQ(heddle("run --env CODE=3 --ref topic").code, 1);

  EXPECT_THAT(
      heddle("runs").out,
      AllOf(ContainsRegex(
                "\n2 +failure +push +topic +[0-9a-f]{7} +just now .*test failed\n1 +success"),
            Not(HasSubstr("\x1b"))));
  EXPECT_THAT(listed("--branch main"), ElementsAre("1"));
  EXPECT_THAT(listed("--status failure"), ElementsAre("2"));
  EXPECT_THAT(listed("-L 1"), ElementsAre("2"));
  EXPECT_THAT(heddle("runs --status falure").err, HasSubstr("did you mean \"failure\""));

  const auto shown = heddle("show --json").json();
  EXPECT_EQ(shown["run"].to_string() + shown["conclusion"].string(), "2failure");
  EXPECT_EQ(job()["host"].string() + job()["gpus"].array().at(0).string(), "localGPU-a");
  EXPECT_GT(job()["gpu_seconds"].to_number(), 0);
  EXPECT_THAT(each(job()["steps"], "outcome"), ElementsAre("success", "failure"));
  EXPECT_THAT(heddle("show 1").out, ContainsRegex("Run 1: success.*\n +success .* Test\n"));
  EXPECT_THAT(heddle("show 9").err, HasSubstr("there is no run \"9\"; the latest is 2"));
}

TEST_F(History, LogsComeJobByJobAndCannotSteerATerminal) {
  write_workflow(R"yaml(on: push
jobs:
  test:
    strategy: {fail-fast: false, matrix: {n: [1, 2]}}
    runs-on: ubuntu-latest
    steps:
      - {name: Say, run: 'printf "\e]0;title\a\e[2J\e[31mleg\e[0m ${{ matrix.n }}\n"; test ${{ matrix.n }} = 1'}
)yaml");
  EXPECT_THAT(heddle("run").out, AllOf(HasSubstr("[test (1)] leg 1\n"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(heddle("logs").out, ContainsRegex("\\(1\\)] leg 1\n.*\\(1\\)] success.*leg 2\n"));
  EXPECT_THAT(heddle("logs 1 'test (1)'").out,
              AllOf(HasSubstr("==> Say\n[test (1)] leg 1\n"), Not(HasSubstr("leg 2"))));
  EXPECT_THAT(heddle("logs test --failed").out, AllOf(HasSubstr("leg 2"), Not(HasSubstr("leg 1"))));
  EXPECT_THAT(heddle("logs 1 tset").err, HasSubstr("did you mean \"test\""));
}

TEST_F(History, FollowingEndsWithTheRunAlsoIfThatIsKilled) {
  write_steps("\n- run: echo first; await one; echo second; await two");
  Background run(*this, "heddle run");
  run.await("] first");
  Background follower(*this, "heddle logs --follow");
  follower.await("] first");
  EXPECT_THAT(listed("--status running"), ElementsAre("1"));
  EXPECT_THAT(heddle("resume").err, HasSubstr("still running"));
  go("one");
  follower.await("] second");
  shell(cat("kill -KILL $(cat /proc/", run.pid(), "/task/*/children)"));
  run.finish();
  EXPECT_EQ(follower.finish(), 0);
  EXPECT_THAT(listed("--status lost"), ElementsAre("1"));
  go("two");
  EXPECT_EQ(heddle("resume").code, 0);
}

TEST_F(History, TheIndexIsRebuiltAndADamagedJournalHidesNoOtherRun) {
  print_in_job();
  fail_on("regression");
  EXPECT_EQ(run_committed(timings({{"ADD", 100}})).code, 0);
  shell("git checkout -qb topic");
  const auto index = shell_quote(runs_folder() + "/index.sqlite");
  for (const auto& damage :
       {"rm " + index, "echo garbage > " + index, "truncate -s 5000 " + index,
        "yes | head -c 9000 | dd conv=notrunc bs=1 seek=4096 status=none of=" + index,
        cat("rm ", index, "; mkdir ", index)}) {
    shell(damage);
    EXPECT_THAT(listed("--branch main"), ElementsAre("1")) << damage;
    shell(cat("rm -rf ", index, "; heddle runs; ", damage, " || true"));
    EXPECT_THAT(run_committed(timings({{"ADD", 200}})).out, HasSubstr("1 benchmark regression"));
  }
  write(runs_folder() + "/2/journal.jsonl", "{\n");
  shell("rm -rf " + index);
  EXPECT_THAT(listed("--status unreadable"), ElementsAre("2"));
  EXPECT_EQ(listed().size(), 6U);
  EXPECT_THAT(heddle("show 2").err, HasSubstr("2/journal.jsonl:1:"));
}

TEST_F(History, BenchmarksAreHeldAgainstTheBaseBranchOnTheSameModel) {
  use_gpu("H100");
  print_in_job("gpu");
  EXPECT_THAT(run_committed(timings({{"ADD", 100}, {"MUL", 100}})).out, HasSubstr("no baseline"));
  EXPECT_THAT(run_committed(timings({{"ADD", 102}, {"MUL", 100}})).out,
              HasSubstr("a fixed limit applies"));
  for (const int time : {98, 101, 99})
    EXPECT_EQ(run_committed(timings({{"ADD", time}, {"MUL", 100}})).code, 0);

  shell("git checkout -qb topic");
  const auto slow = timings({{"ADD", 130}, {"SUB", 10}, {"SUB", 30}});
  auto outcome = run_committed(slow);
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("benchmarks on H100: 1 regression, 1 missing, 1 new"),
                    HasSubstr("130 µs, +30.0% from 100 µs"), HasSubstr("2 duplicate cases"),
                    Not(HasSubstr("a fixed limit applies"))));
  EXPECT_THAT(each(job()["benchmarks"], "rule"), ElementsAre("spread", "", ""));

  // The branch's own runs never become its baseline.
  fail_on("regression");
  outcome = run_committed(slow);
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("1 benchmark regression (fail-on: regression)"));
  EXPECT_THAT(run_committed("").out, HasSubstr("2 missing benchmarks (fail-on: regression)"));
  EXPECT_THAT(heddle("run --no-results").out, HasSubstr("fail-on has no effect"));

  use_gpu("A100");
  outcome = run_committed(slow);
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.out, HasSubstr("no benchmarks from a run of main on A100"));
  EXPECT_THAT(heddle("bench compare 6 10").err, HasSubstr("on H100 and then on A100"));
  EXPECT_EQ(heddle("bench compare 1 6").code, 1);
  EXPECT_EQ(heddle("bench compare 1 2").code, 0);
}

TEST_F(History, OnlyWhatTheBaseBranchHasCommittedIsItsBaseline) {
  print_in_job();
  EXPECT_EQ(run_committed(timings({{"ADD", 100}})).code, 0);
  write("output", timings({{"ADD", 900}}));
  EXPECT_THAT(heddle("run --bind").out, HasSubstr("with uncommitted changes"));
  shell("rm copy.jsonl; git checkout -q --detach");
  EXPECT_EQ(run_committed(timings({{"ADD", 900}})).code, 0);
  shell("git checkout -q main; git commit -q --allow-empty -m later; git checkout -q --detach");
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_EQ(expr::to_json(job()["benchmarks"].array().at(0)["runs"]), "[1,4]");
}

TEST_F(History, AGateThatFailedOnTheBaseBranchFailsAgainOnThatCommit) {
  print_in_job();
  fail_on("regression, new");
  write("a.cpp", "");
  EXPECT_EQ(run_committed(timings({{"ADD", 100}})).code, 0);
  EXPECT_EQ(run_committed(timings({{"ADD", 200}}) + "a.cpp:1:5: warning: odd [-Wodd]\n").code, 1);
  for (const char* again : {"resume", "run", "resume"})
    EXPECT_THAT(heddle(again).out, AllOf(HasSubstr("1 benchmark regression (fail-on"),
                                         HasSubstr("1 new finding (fail-on")));
  commit();
  EXPECT_THAT(heddle("run").out,
              AllOf(HasSubstr("1 benchmark regression (fail-on"), Not(HasSubstr("new finding"))));
}

TEST_F(History, AResultFileThatAnEarlierRunLeftIsNoResult) {
  write(".github/heddle.yml", "jobs: {test: {results: ['*.xml'], fail-on: [test]}}\n");
  write_steps(R"yaml(
- run: test -z "$WRITE" || echo '<testsuite><testcase name="a"/></testsuite>' > r.xml)yaml");
  commit();
  for (const std::string run : {"run --reuse", "run --bind"}) {
    EXPECT_EQ(heddle(run + " --env WRITE=1").code, 0);
    EXPECT_EQ(heddle(run + " --env WRITE=1").code, 0);
    const auto outcome = heddle(run);
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(outcome.out, HasSubstr("stale: left out r.xml, which this job did not write"));
  }
}

TEST_F(History, AFigureTakenWhileTheGpuThrottledIsFlagged) {
  SKIP_WITHOUT_NVML_STAND_IN();
  install_nvidia(1);
  set_nvml("gpu0/reasons", "64");
  print_in_job("gpu");
  EXPECT_THAT(run_committed(timings({{"ADD", 100}})).out,
              HasSubstr("1 taken while the GPU throttled (temperature)"));
}

TEST_F(History, BenchCompareTakesFilesAndFolders) {
  write("old/a.jsonl", lines({{"big", 1000}, {"small", 4}, {"gone", 9}}));
  write("same.jsonl", lines({{"big", 1040}, {"small", 8}}));
  write("slow.jsonl", lines({{"big", 1060}}));
  write("other.jsonl", lines({{"else", 1}}));
  write("cut.jsonl", lines({{"big", 1000}}) + R"({"backend": "B", "ca)");
  EXPECT_THAT(heddle("bench compare old same.jsonl").out, HasSubstr("1 missing, 2 unchanged"));
  EXPECT_EQ(heddle("bench compare old same.jsonl").code, 0);
  EXPECT_EQ(heddle("bench compare old same.jsonl --fail-on-missing").code, 1);
  const auto slow = heddle("bench compare old/a.jsonl slow.jsonl --json");
  EXPECT_EQ(slow.code, 1);
  EXPECT_THAT(each(slow.json(), "verdict"), ElementsAre("regression", "missing", "missing"));
  for (const auto& [file, message] : StringMap{{"other.jsonl", "no benchmark in common"},
                                               {"cut.jsonl", "cannot read all of cut.jsonl"},
                                               {"nowhere", "is no file"}}) {
    const auto outcome = heddle("bench compare old " + file);
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(History, AFindingIsKnownIfTheBaseBranchHasItWhereverItsLineIsNow) {
  print_in_job();
  write("a.cpp", "");
  const auto warning = [](int line, std::string_view name) {
    return cat("a.cpp:", line, ":5: warning: unused variable '", name, "' [-Wunused-variable]\n");
  };
  EXPECT_EQ(run_committed(warning(3, "x") + warning(3, "x")).code, 0);
  EXPECT_THAT(each(job()["findings"], "count"), ElementsAre("2"));
  shell("git checkout -qb topic");
  fail_on("new");
  EXPECT_EQ(run_committed(warning(30, "x")).code, 0);
  const auto outcome = run_committed(warning(30, "x") + warning(31, "y"));
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("1 new finding (fail-on: new)"));
  EXPECT_THAT(each(job()["findings"], "age"), ElementsAre("new", "known"));
}

TEST_F(History, ATestThatPassedAndFailedOnOneCommitIsFlaky) {
  write_steps("\n- run: 'echo \"1/1 Test #1: scan ....$SAYS    0.25 sec\"'");
  const auto flaky_after = [&](const std::string& says) {
    EXPECT_EQ(heddle("run --env SAYS=" + shell_quote(says)).code, 0);
    return job()["tests"]["flaky"].to_number();
  };
  commit();
  EXPECT_EQ(flaky_after("***Failed"), 0);
  EXPECT_EQ(flaky_after("   Passed"), 1);
  commit();
  EXPECT_EQ(flaky_after("   Passed"), 0);
  EXPECT_EQ(flaky_after("***Failed"), 1);
  // Edits of which no snapshot is taken may be what made the difference.
  write("edit", "1");
  EXPECT_EQ(flaky_after("***Failed"), 0);
  write("edit", "2");
  EXPECT_EQ(flaky_after("   Passed"), 0);
}

TEST_F(History, GcKeepsTheLatestRunsAndTheBaselines) {
  print_in_job();
  EXPECT_EQ(run_committed(timings({{"ADD", 100}})).code, 0);
  write_steps("\n- run: 'false'");
  for (int run = 0; run < 3; ++run) EXPECT_EQ(heddle("run").code, 1);
  EXPECT_THAT(heddle("gc").out, HasSubstr("Removed 0 runs and 0 workspaces"));
  EXPECT_THAT(heddle("gc --older-than 0 --keep 1 -n").out,
              HasSubstr("Would remove 2 runs and 1 workspace"));
  EXPECT_EQ(listed().size(), 4U);
  EXPECT_THAT(heddle("gc --older-than 0 --keep 1").out, HasSubstr("Kept 1 older run"));
  EXPECT_THAT(listed(), ElementsAre("4", "1"));
  EXPECT_THAT(heddle("shell").err, HasSubstr("is gone"));
  EXPECT_EQ(heddle("gc --older-than soon").code, 2);
  EXPECT_EQ(heddle("gc --older-than 0 --keep 0").code, 0);
  EXPECT_THAT(heddle("run").out, HasSubstr("Run 5:"));
}

// Every later version must open these runs as they are. The third resumes the second.
TEST_F(History, AStateFolderOfFormat1OpensWhole) {
  const auto fixture = source_path("tests/fixtures/state-format-1");
  declare(1);
  write_workflow(read_file(fixture + "/workflow.yml", kMebibyte));
  write("time", "101");
  commit();
  shell("git checkout -qb slower; heddle run");
  const auto folder = runs_folder();
  remove_tree(folder);
  copy_tree(fixture + "/runs", folder);
  EXPECT_THAT(each(heddle("runs --json").json(), "conclusion"),
              ElementsAre("failure", "failure", "success"));
  EXPECT_THAT(
      heddle("show").out,
      AllOf(HasSubstr("kept from run 2"), HasSubstr("unused variable 'x' [compiler, known]"),
            HasSubstr("tests: 1 passed"), HasSubstr("150 µs, +50.0% from 100 µs")));
  EXPECT_THAT(heddle("logs test").out, HasSubstr("on sm_90 with ***"));
  EXPECT_THAT(heddle("report 1").out, HasSubstr("<strong>Built</strong>"));
  EXPECT_EQ(shell("heddle artifacts -o out >/dev/null; cat out/program/program"), "binary");
  // The runs were made in another folder.
  shell(cat("sed -i \"s|/home/dev/kernels\\\"|$PWD\\\"|g\" ", shell_quote(folder),
            "/3/journal.jsonl"));
  const auto outcome = heddle("resume -s TOKEN=another");
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("on sm_90 with ***"), HasSubstr("H100: 1 unchanged")));
}

TEST_F(History, NoSecretReachesTheStateFolderOrAReport) {
  write(".github/heddle.yml", "jobs: {test: {results: ['*.xml']}}\n");
  write_steps(R"yaml(
- run: later=made-up-$((6 * 7)); echo "::add-mask::$later"; echo "LATER=$later" >> "$GITHUB_ENV"
- env: {KEY: 'a ${{ secrets.KEY }}'}
  run: |
    echo "a.cpp:1:1: error: $KEY $LATER [-Wx]" | tee -a "$GITHUB_STEP_SUMMARY"
    echo "<testsuite><testcase name='$KEY'><failure message='&#104;unter2-key'/></testcase></testsuite>" > r.xml
    echo "  $LATER(n=1):  10 runs - 5.00 us/run - 65 kB/run - 5.00 GB/s"
    exit 1)yaml");
  shell("git add -A && git commit -qm 'Use hunter2-key'");
  EXPECT_EQ(heddle("run -s KEY=hunter2-key --env COPY=x-hunter2-key").code, 1);
  EXPECT_EQ(job()["tests"]["failed"].to_number(), 1);
  shell(
      "heddle runs; for f in html markdown junit sarif; do heddle report --format $f > "
      "~/.local/state/heddle/$f; done");
  EXPECT_EQ(shell("grep -rlE 'hunter2|made-up-42' ~/.local/state || true"), "");
  EXPECT_THAT(heddle("shell -s KEY=other <<< 'echo \"$KEY $COPY [$LATER]\"'").out,
              HasSubstr("a other x-other []"));
}

}  // namespace
}  // namespace heddle::test
