#pragma once

#include <span>
#include <string_view>

// Whether a benchmark has got worse. docs/benchmark-gates.md gives the reasons.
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

/// `history` has a figure from each earlier run, the oldest first, and is not empty. `among` is how
/// many benchmarks are judged together: they share one allowance for false alarms.
[[nodiscard]] Verdict judge_figure(double value, std::string_view unit,
                                   std::span<const double> history, std::size_t among);

}  // namespace heddle::results
