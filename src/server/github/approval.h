#pragma once

#include <string>

#include "server/state/task.h"
#include "workflow/expr/value.h"

namespace heddle::server {

/// Checks the label of a task that `may_approve`. Returns an empty string if a maintainer has added
/// the label, or else why the label does not count. Throws `Unreachable` if the API fails
/// temporarily.
[[nodiscard]] std::string why_label_is_no_approval(const Task& task, const expr::Value& payload,
                                                   const std::string& api,
                                                   const std::string& token);

}  // namespace heddle::server
