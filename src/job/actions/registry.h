#pragma once

#include "job/actions/common/builtin.h"
#include "workflow/model/step.h"

namespace heddle::actions {

/// The built-in action that stands in for `uses`, at any ref; null if there is none.
[[nodiscard]] const Builtin* find_builtin(const workflow::Reference& uses);

}  // namespace heddle::actions
