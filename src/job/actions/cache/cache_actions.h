#pragma once

#include "job/actions/common/builtin.h"

namespace heddle::actions {

/// `actions/cache`.
[[nodiscard]] const Builtin& cache_action();
/// `actions/cache/restore`.
[[nodiscard]] const Builtin& restore_cache_action();
/// `actions/cache/save`.
[[nodiscard]] const Builtin& save_cache_action();

}  // namespace heddle::actions
