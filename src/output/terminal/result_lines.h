#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

#include "history/run_view.h"
#include "output/terminal/terminal.h"

// A job's findings, tests and benchmarks, for a terminal.
namespace heddle::output {

struct Detail {
  /// The most items to show of each list.
  std::size_t most = 0;
  /// Stacks are shown, and so are the benchmarks that need no attention.
  bool in_depth = false;
};

constexpr Detail kBrief{5, false};
constexpr Detail kEverything{std::numeric_limits<std::size_t>::max(), true};

/// Each line starts with `indent`.
[[nodiscard]] std::string describe_results(const history::JobRow& job, Detail detail,
                                           std::string_view indent, const Palette& paint);
[[nodiscard]] std::string describe_benchmarks(const history::JobJudged& judged, Detail detail,
                                              std::string_view indent, const Palette& paint);

}  // namespace heddle::output
