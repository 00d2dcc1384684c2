#pragma once

#include "job/actions/common/builtin.h"

namespace heddle::actions {

/// Returns the built-in `actions/checkout`. The job supervisor does the git work, so the job needs
/// neither git nor credentials. The action moves the result into the workspace.
[[nodiscard]] const Builtin& checkout_action();

}  // namespace heddle::actions
