#pragma once

#include "job/actions/common/builtin.h"

namespace heddle::actions {

/// Returns the built-in `rtCamp/action-slack-notify`.
[[nodiscard]] const Builtin& slack_notify_action();

}  // namespace heddle::actions
