// Benchmark gates, and what stands in for secrets in the history.

#include <gmock/gmock.h>

#include <random>

#include "history/comparisons.h"
#include "protocol/secret_references.h"
#include "results/benchmarks/regression.h"
#include "unit/property.h"

namespace heddle::test {
namespace {

constexpr std::size_t kBenchmarks = 200;
constexpr std::size_t kTrials = 1000;

/// The share of runs in which the gate fails, with the first benchmark `slowdown` times as slow.
/// With a slowdown, only a failure of that benchmark counts.
double failure_rate(double slowdown, std::string_view unit, std::size_t trials) {
  std::mt19937_64 random(20'260'101);  // NOLINT(cert-msc32-c,cert-msc51-cpp): it has to repeat
  std::normal_distribution<double> noise(1, 0.03);
  std::vector<double> history(results::kMostHistory);
  std::size_t failures = 0;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    bool fails = false;
    for (std::size_t at = 0; at < (slowdown == 1 ? kBenchmarks : 1); ++at) {
      const double usual = 1e-6 * static_cast<double>(1 + (at * at));
      for (auto& figure : history) figure = usual * noise(random);
      const double value = usual * noise(random) * (unit == "s" ? slowdown : 1 / slowdown);
      fails |= results::judge_figure(value, unit, history, kBenchmarks).verdict == "regression";
    }
    failures += fails ? 1 : 0;
  }
  return static_cast<double>(failures) / static_cast<double>(trials);
}

TEST(Gates, FewUnchangedRunsFailAndASlowdownIsCaught) {
  for (const auto* unit : {"s", "tokens/s"}) {
    const double false_alarms = failure_rate(1, unit, kTrials);
    const double caught = failure_rate(1.25, unit, kTrials * 10);
    std::cout << unit << ": " << false_alarms << " false, " << caught << " caught\n";
    EXPECT_LE(false_alarms, 0.02);
    EXPECT_GE(caught, 0.95);
  }
}

std::string verdict_on(double value, std::string_view unit, const std::vector<double>& history) {
  const auto verdict = results::judge_figure(value, unit, history, 1);
  return cat(verdict.verdict, ' ', verdict.rule);
}

TEST(Gates, WithLittleHistoryATimeMustBeOverFivePercentAndFiveMicrosecondsWorse) {
  EXPECT_EQ(verdict_on(14e-6, "s", {10e-6}), "unchanged fixed");
  EXPECT_EQ(verdict_on(15.1e-6, "s", {10e-6}), "regression fixed");
  EXPECT_EQ(verdict_on(1.05, "s", {1}), "unchanged fixed");
  EXPECT_EQ(verdict_on(1.051, "s", {1, 1, 1, 9}), "regression fixed");
  EXPECT_EQ(verdict_on(0.9, "s", {1}), "improvement fixed");
}

TEST(Gates, TheUnitSaysWhichWayIsWorse) {
  EXPECT_EQ(verdict_on(90, "tokens/s", {100}), "regression fixed");
  EXPECT_EQ(verdict_on(110, "FLOPS", {100}), "improvement fixed");
  EXPECT_EQ(verdict_on(500, "widgets", {100}), "not-judged ");
}

TEST(Gates, NeitherAStepNorOneBadRunInTheHistoryBluntsTheGate) {
  std::vector<double> history = {2.0, 2.02, 1.98, 2.01, 1.99, 2.0, 1.0, 1.01, 0.99, 1.0, 1.01};
  EXPECT_EQ(verdict_on(1.25, "s", history), "regression spread");
  EXPECT_EQ(verdict_on(1.01, "s", history), "unchanged spread");
  history = {1.0, 1.01, 0.99, 1.0, 5.0, 1.01, 0.99, 1.0, 1.02, 0.98};
  EXPECT_EQ(verdict_on(1.25, "s", history), "regression spread");
  EXPECT_EQ(verdict_on(1.02, "s", std::vector(20, 1.0)), "unchanged spread");
}

/// A steady history around 1, followed by `more`.
std::vector<double> steady_and(const std::vector<results::PastFigure>& more) {
  std::vector<results::PastFigure> past = {{1.0}, {1.01}, {0.99}, {1.005}, {0.995}, {1.0}};
  past.insert(past.end(), more.begin(), more.end());
  return results::without_changes(past);
}

TEST(Gates, AFigureThatWasJudgedAChangeLeavesTheBaselineAndTheLimitAlone) {
  EXPECT_EQ(steady_and({{1.3, "regression"}, {1.3, "regression"}}), steady_and({}));
  EXPECT_EQ(steady_and({{1.3, "regression"}, {1.3, "regression"}, {1.0}, {1.3, "regression"}}),
            steady_and({{1.0}}));
  EXPECT_EQ(steady_and({{0.5, "improvement"}}), steady_and({}));
}

TEST(Gates, AChangeThatLastsMovesTheBaselineAndNotTheLimit) {
  const auto usual = results::judge_figure(1, "s", steady_and({}), 200);
  const auto moved = results::judge_figure(
      1.3, "s", steady_and({{1.3, "regression"}, {2.0, "regression"}, {1.2, "regression"}}), 200);
  EXPECT_EQ(moved.verdict, "unchanged");
  EXPECT_NEAR(moved.baseline, 1.3, 1e-9);
  EXPECT_NEAR(moved.tolerance, usual.tolerance, 1e-9);
  EXPECT_EQ(verdict_on(1, "s", steady_and(std::vector(3, results::PastFigure{0.5, "improvement"}))),
            "regression spread");
}

TEST(Gates, AMendUndoesTheAcceptanceOfASlowdown) {
  std::vector more(3, results::PastFigure{1.3, "regression"});
  more.push_back({1.0, "improvement"});
  EXPECT_EQ(steady_and(more), steady_and({{1.0}}));
}

/// The share of commits that fail, on a branch that never changes and whose verdicts feed back into
/// its history. The first commits, which have too little history, do not count.
double false_alarms_along_a_branch() {
  std::mt19937_64 random(20'260'101);  // NOLINT(cert-msc32-c,cert-msc51-cpp): it has to repeat
  std::normal_distribution<double> noise(1, 0.03);
  std::vector<std::vector<results::PastFigure>> histories(kBenchmarks, {{1.0}});
  std::size_t failures = 0;
  for (std::size_t commit = 0; commit < results::kMostHistory + kTrials; ++commit) {
    bool fails = false;
    for (auto& past : histories) {
      const double value = noise(random);
      const auto judged =
          results::judge_figure(value, "s", results::without_changes(past), kBenchmarks);
      fails |= judged.verdict == "regression";
      past.push_back({value, results::change_of(judged.verdict, judged.rule)});
      if (past.size() > results::kMostHistory) past.erase(past.begin());
    }
    failures += fails && commit >= results::kMostHistory ? 1 : 0;
  }
  return static_cast<double>(failures) / kTrials;
}

TEST(Gates, LeavingChangesOutDoesNotBreedFalseAlarms) {
  const double false_alarms = false_alarms_along_a_branch();
  std::cout << false_alarms << " false\n";
  EXPECT_LE(false_alarms, 0.02);
}

TEST(Gates, ARerunThatPassedWithTheSameSlowFigureDoesNotEnterTheBaseline) {
  const auto run = [](int number, double value, const char* change, const char* commit) {
    return history::JobEntry{
        .run = number, .figures = {{{"t", "gemm", "s", value}, true, change}}, .commit = commit};
  };
  std::vector<history::Comparison> benchmarks = {{"t", "gemm", "s", 1.2}};
  history::compare(benchmarks, {run(3, 1.31, "", "slow"), run(2, 1.3, "regression", "slow"),
                                run(1, 1.0, "", "first")});
  EXPECT_THAT(benchmarks[0].runs, testing::ElementsAre(1, 2));
  EXPECT_EQ(benchmarks[0].baseline, 1.0);
}

TEST(Gates, FiguresWithACaveatStayOutOfTheBaseline) {
  std::vector<history::JobEntry> past;
  for (int run = 8; run > 0; --run)
    past.push_back({.run = run, .figures = {{{"t", "gemm", "s", run > 6 ? 3.0 : 1.0}, run <= 6}}});
  std::vector<history::Comparison> benchmarks = {{"t", "gemm", "s", 1.5}};
  history::compare(benchmarks, past);
  EXPECT_THAT(benchmarks[0].runs, testing::ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(history::describe(benchmarks[0]),
            "gemm: 1.50 s, +50.0% from 1.00 s (the limit is 3.0%)");
}

TEST(SecretReferences, HideEachSecretAndComeBackExactly) {
  const StringMap secrets = {{"A", "xy"}, {"B", "xyz"}, {"C", "z\n$"}, {"EMPTY", ""}};
  EXPECT_EQ(protocol::refer_to_secrets("-xyz-xy", secrets), "-${{ secrets.B }}-${{ secrets.A }}");
  check_property(300, [&] {
    std::string text;
    for (int count = pick(0, 12); count > 0; --count) text += pick_from(std::string("xyz\n${ "));
    const auto stored = protocol::refer_to_secrets(text, secrets);
    RC_ASSERT(!contains(stored, "xy"));
    RC_ASSERT(protocol::resolve_secrets(stored, secrets) == text);
  });
}

}  // namespace
}  // namespace heddle::test
