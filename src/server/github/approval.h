#pragma once

#include <string>

#include "server/state/task.h"
#include "workflow/expr/value.h"

namespace heddle::server {

/// For a task that `may_approve`: empty if a maintainer has added the label. Throws `Unreachable`
/// if the API fails for now.
[[nodiscard]] std::string why_label_is_no_approval(const Task& task, const expr::Value& payload,
                                                   const std::string& api,
                                                   const std::string& token);

}  // namespace heddle::server
