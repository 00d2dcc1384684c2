#pragma once

#include <optional>

#include "history/index.h"

namespace heddle::history {

/// Holds the results of a job whose steps have ended against earlier runs, and against `fail_on`,
/// the values of its `fail-on` setting. Nothing if there is nothing to say.
[[nodiscard]] std::optional<store::JobJudged> judge(const RunView& view, const JobRow& job,
                                                    bool succeeded, const Strings& fail_on,
                                                    Index& index);

}  // namespace heddle::history
