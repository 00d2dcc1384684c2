#pragma once

#include <string>
#include <string_view>

#include "job/actions/common/builtin.h"

namespace heddle::actions {

/// One of the step's variables, trimmed; `fallback` if that leaves nothing.
[[nodiscard]] std::string slack_setting(const Invocation& step, std::string_view name,
                                        std::string_view fallback = {});

/// The JSON of the message that the step's variables describe. `channel` may be empty.
[[nodiscard]] std::string slack_message(const Invocation& step, const std::string& channel);

}  // namespace heddle::actions
