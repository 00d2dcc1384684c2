// The limits of docs/reference/limits.md. Each refusal must fit into 512 MB and little processor
// time, which a busy machine does not stretch.

#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {
namespace {

std::string times(std::string_view text, int count) {
  std::string out;
  for (int made = 0; made < count; ++made) out += replace_all(text, "@", cat(made));
  return out;
}

class Limits : public testing::Test, public Project {
 protected:
  static constexpr std::string_view kJob =
      "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps: [run: 'true']\n";

  [[nodiscard]] Outcome capped(const std::string& arguments) const {
    // A sanitizer reserves terabytes.
    const bool is_plain = program_path() == built_path("heddle");
    const auto result =
        capture({"",
                 {"bash", "-c",
                  cat(is_plain ? "ulimit -v 524288 -t 2; " : "", "exec \"$HEDDLE\" ", arguments)},
                 environment,
                 path()});
    return {result.exit_code, result.out, result.err};
  }

  void expect_refusal(std::string_view limit) const {
    for (const char* command : {"check", "plan", "run"}) {
      const auto outcome = capped(command);
      EXPECT_EQ(outcome.code, 2) << command;
      EXPECT_THAT(outcome.log().substr(0, 2000), AllOf(HasSubstr(".yml"), HasSubstr(limit)))
          << command;
    }
  }

  void expect_failure(std::string_view limit) const {
    const auto outcome = capped("run");
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(outcome.log(), AllOf(HasSubstr("main.yml"), HasSubstr(limit)));
  }

  /// Each level's `jobs` call the next; the last has a real job.
  void write_calls(int levels, std::string_view jobs) const {
    for (int level = 1; level < levels; ++level) {
      write(level == 1 ? ".github/workflows/main.yml" : cat(".github/workflows/", level, ".yml"),
            cat("on: ", level == 1 ? "push" : "workflow_call", "\njobs:\n",
                replace_all(jobs, "NEXT", cat("./.github/workflows/", level + 1, ".yml"))));
    }
    write(cat(".github/workflows/", levels, ".yml"), replace_all(kJob, "push", "workflow_call"));
  }
};

TEST_F(Limits, FileSize) {
  write_workflow(cat(kJob, '#', std::string(kMebibyte - kJob.size() - 1, '-')));
  EXPECT_EQ(capped("run").code, 0);
  shell("truncate -s 8G .github/workflows/main.yml");
  expect_refusal("1 MiB");
}

TEST_F(Limits, YamlDepth) {
  for (const char* opening : {"[", "{a: ", "- "}) {
    write_workflow(cat(kJob, "env:\n  ", times(opening, 200'000)));
    expect_refusal("50");
  }
}

TEST_F(Limits, AliasGrowth) {
  std::string text = "a0: &a0 [x]\n";
  for (int level = 1; level < 30; ++level)
    text += cat('a', level, ": &a", level, " [", times(cat("*a", level - 1, ", "), 9), "]\n");
  write_workflow(text);
  expect_refusal("200000");
  write_workflow(cat("a: &a ", std::string(500'000, 'x'), "\nb: [", times("*a, ", 50'000), "]\n"));
  expect_refusal("10 MiB");
}

TEST_F(Limits, ExpressionLengthAndDepth) {
  write_workflow(cat(kJob, "    if: github.ref == '", std::string(500'000, 'x'), "'\n"));
  expect_refusal("21000");
  write_workflow(cat(kJob, "    if: ", times("toJSON(", 2000), '1', times(")", 2000), '\n'));
  expect_refusal("50");
}

TEST_F(Limits, TextThatAnExpressionBuilds) {
  write_steps(cat("\n- run: echo ${{ ", times("format('{0}{0}{0}{0}{0}{0}{0}{0}', ", 20), "'x'",
                  times(")", 20), " }}"));
  expect_failure("5242880 characters");
}

TEST_F(Limits, MatrixLegs) {
  write_workflow(cat(kJob, "    strategy: {matrix: {a: [", times("@, ", 256), "]}}\n"));
  EXPECT_EQ(capped("plan").code, 0);
  write_workflow(cat(kJob, "    strategy: {matrix: {a: [", times("@, ", 257), "]}}\n"));
  expect_refusal("256");
  write_workflow(cat(kJob, "    strategy: {matrix: {", times("k@: [1, 2], ", 80), "}}\n"));
  expect_refusal("256");
}

TEST_F(Limits, CallDepth) {
  write_calls(10, "  call: {uses: NEXT}\n");
  EXPECT_EQ(capped("run").code, 0);
  write_calls(11, "  call: {uses: NEXT}\n");
  expect_refusal("10 levels");
}

TEST_F(Limits, CallsThatMultiply) {
  write_calls(10, times("  call@: {uses: NEXT}\n", 20));
  expect_refusal("20000 jobs");
}

TEST_F(Limits, MatricesOfCallsThatMultiply) {
  write_calls(10,
              cat("  call: {uses: NEXT, strategy: {matrix: {a: [", times("@, ", 256), "]}}}\n"));
  expect_refusal("20000 jobs");
}

TEST_F(Limits, ComputedMatricesThatMultiply) {
  write_calls(
      10, cat("  call:\n    uses: NEXT\n    strategy:\n      matrix:\n        a: ${{ fromJSON('[",
              times("@, ", 256), "]') }}\n"));
  const auto outcome = capped("plan");
  EXPECT_THAT(outcome.log(), HasSubstr(".yml:3:3: the run would have more than 20000 jobs"));
}

TEST_F(Limits, AFileFullOfMistakesIsReportedInTime) {
  write_workflow(cat(kJob, times("    k@: 1\n", 60'000)));
  expect_refusal("k0");
}

TEST_F(Limits, Outputs) {
  write_steps("\n- run: truncate -s 8G \"$GITHUB_OUTPUT\"");
  expect_failure("16 MiB");
  write_workflow(R"(on: push
jobs:
  test:
    runs-on: ubuntu-latest
    outputs: {big: "${{ steps.it.outputs.big }}"}
    steps: [{id: it, run: 'printf big=%02000000d 1 > "$GITHUB_OUTPUT"'}]
)");
  expect_failure("1 MiB");
}

TEST_F(Limits, ASummaryThatIsTooLargeIsLeftOutAsOnGitHub) {
  write_steps("\n- run: truncate -s 8G \"$GITHUB_STEP_SUMMARY\"");
  const auto outcome = capped("run");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("GITHUB_STEP_SUMMARY"), HasSubstr("1 MiB")));
}

TEST_F(Limits, AJobThatPrintsWithoutEndFailsAndCleansUp) {
  write("../home/.config/heddle/config.yml", "max-log-size: 2MiB\n");
  write_steps("\n- run: yes\n- {if: always(), run: echo cleaned >> \"$TRACE\"}");
  const auto outcome = capped("run -q");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("limit of 2 MiB"), HasSubstr("main.yml")));
  EXPECT_THAT(trace(), ElementsAre("cleaned"));
  EXPECT_EQ(shell("find ~/.local/state -size +4M"), "");
}

}  // namespace
}  // namespace heddle::test
