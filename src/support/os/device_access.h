#pragma once

#include <string>

#include "support/base/text.h"

namespace heddle {

/// Returns a message like "cannot open /dev/kfd: Permission denied" for the first of `files` that
/// this process may not use, or an empty string. No file is opened, so no device wakes up.
[[nodiscard]] std::string find_closed_device(const Strings& files);
/// Like `find_closed_device`, but opens the files, so that their drivers can refuse too.
[[nodiscard]] std::string try_opening_devices(const Strings& files);

}  // namespace heddle
