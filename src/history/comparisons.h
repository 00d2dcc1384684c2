#pragma once

#include <vector>

#include "history/index_entry.h"

namespace heddle::history {

/// Gives each of `benchmarks` its verdict, adds as missing the benchmarks that only the newest job
/// of `past` has, and sorts what needs attention to the front. `past` has the newest job first, and
/// the runs of one commit next to each other.
void compare(std::vector<Comparison>& benchmarks, const std::vector<JobEntry>& past);

/// Returns "gemm/1024: 1.25 ms, +25.0% from 1.00 ms (the limit is 8.1%)", with any caveats.
[[nodiscard]] std::string describe(const Comparison& benchmark);

[[nodiscard]] std::size_t count_verdicts(const std::vector<Comparison>& benchmarks,
                                         std::string_view verdict);

}  // namespace heddle::history
