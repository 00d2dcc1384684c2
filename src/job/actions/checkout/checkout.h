#pragma once

#include "job/actions/common/builtin.h"

namespace heddle::actions {

/// `actions/checkout`. The job supervisor does the git work, so the job needs neither git nor
/// credentials; this puts the result in its place.
[[nodiscard]] const Builtin& checkout_action();

}  // namespace heddle::actions
