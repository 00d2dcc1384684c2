#pragma once

#include <optional>

#include "history/index.h"

namespace heddle::history {

/// Holds the results of a job whose steps have ended against earlier runs, and against `fail_on`,
/// the values of its `fail-on` setting. Nothing if there is nothing to say.
[[nodiscard]] std::optional<JobJudged> judge(const RunView& view, const JobRow& job, bool succeeded,
                                             const Strings& fail_on, Index& index);

/// The benchmarks of a job that has run, against the earlier commits of its own branch as `index`
/// has them today. Without such commits, they are as they were judged.
[[nodiscard]] std::vector<Comparison> trends_of(Index& index, const RunView& view,
                                                const JobRow& job);

}  // namespace heddle::history
