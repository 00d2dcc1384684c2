#pragma once

#include <span>
#include <string_view>
#include <vector>

// Decides whether a benchmark has regressed. docs/guides/benchmark-gates.md explains the method.
namespace heddle::results {

/// With fewer earlier figures than this, the fixed rule applies: a regression is worse by over 5%,
/// and a time also by over 5 µs.
constexpr std::size_t kLeastHistory = 5;
constexpr std::size_t kMostHistory = 20;

struct Verdict {
  /// "regression", "improvement", "unchanged" or "not-judged".
  std::string_view verdict;
  /// The rule that decided: "spread" (the noise in the history) or "fixed" (see `kLeastHistory`).
  std::string_view rule;
  double baseline = 0;
  /// The largest change for the worse that counts as unchanged, as a fraction of `baseline`.
  double tolerance = 0;
};

/// An earlier commit's figure.
struct PastFigure {
  double value = 0;
  /// "regression" or "improvement" if the figure was judged to be more than noise; else empty.
  std::string_view change;
};

/// Returns the `PastFigure::change` for a figure that got this verdict under this rule.
[[nodiscard]] std::string_view change_of(std::string_view verdict, std::string_view rule);

/// Returns the figures that set the baseline and the tolerance, oldest first. Regressions and
/// improvements are not noise, so they are left out. A change that lasts three commits is accepted:
/// the earlier figures are scaled to the new level, which moves the baseline and keeps the spread.
/// `past` must not be empty.
[[nodiscard]] std::vector<double> without_changes(std::span<const PastFigure> past);

/// Compares `value` with `history`, which comes from `without_changes` and must not be empty.
/// `among` is the number of benchmarks judged together, which share one false-alarm rate.
[[nodiscard]] Verdict judge_figure(double value, std::string_view unit,
                                   std::span<const double> history, std::size_t among);

}  // namespace heddle::results
