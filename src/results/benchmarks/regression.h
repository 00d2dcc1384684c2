#pragma once

#include <span>
#include <string_view>
#include <vector>

// Whether a benchmark has got worse. docs/guides/benchmark-gates.md gives the reasons.
namespace heddle::results {

/// With fewer earlier figures the fixed rule holds: worse by over 5%, and for a time by over 5 µs.
constexpr std::size_t kLeastHistory = 5;
constexpr std::size_t kMostHistory = 20;

struct Verdict {
  /// "regression", "improvement", "unchanged" or "not-judged".
  std::string_view verdict;
  /// "spread" or "fixed".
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

/// The `PastFigure::change` of a figure that has had this `Verdict`.
[[nodiscard]] std::string_view change_of(std::string_view verdict, std::string_view rule);

/// The figures that set the baseline and the limit, the oldest first. A change is no noise, and so
/// is left out. Once it has lasted three commits it is accepted: the figures before it are scaled
/// to its level, which moves the baseline and keeps the spread. `past` is not empty.
[[nodiscard]] std::vector<double> without_changes(std::span<const PastFigure> past);

/// `history` comes from `without_changes`, and is not empty. `among` is how
/// many benchmarks are judged together: they share one allowance for false alarms.
[[nodiscard]] Verdict judge_figure(double value, std::string_view unit,
                                   std::span<const double> history, std::size_t among);

}  // namespace heddle::results
