#pragma once

#include "job/actions/common/builtin.h"

namespace heddle::actions {

/// `actions/setup-python`, for CPython.
[[nodiscard]] const Builtin& setup_python_action();

}  // namespace heddle::actions
