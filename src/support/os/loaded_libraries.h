#pragma once

#include "support/base/text.h"

namespace heddle {

/// Returns the paths by which the loader has found this process's libraries, and its own path.
[[nodiscard]] Strings loaded_libraries();

}  // namespace heddle
