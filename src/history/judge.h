#pragma once

#include <optional>

#include "history/index.h"

namespace heddle::history {

/// Compares the results of a job whose steps have ended with earlier runs, and applies the gates of
/// its `fail-on` setting. Returns nothing if the job has no results, no gates, and no earlier
/// results that it now lacks.
[[nodiscard]] std::optional<JobJudged> judge(const RunView& view, const JobRow& job, bool succeeded,
                                             const Strings& fail_on, Index& index);

/// Compares a finished job's benchmarks with the earlier commits of its own branch, as `index` has
/// them today. Without such commits, returns the benchmarks as they were judged.
[[nodiscard]] std::vector<Comparison> trends_of(Index& index, const RunView& view,
                                                const JobRow& job);

}  // namespace heddle::history
