#pragma once

#include "job/actions/common/builtin.h"

namespace heddle::actions {

/// `hendrikmuhs/ccache-action`, and its fork at ggml-org.
[[nodiscard]] const Builtin& ccache_action();

}  // namespace heddle::actions
