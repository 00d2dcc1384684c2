#pragma once

#include <string>

#include "support/base/text.h"

namespace heddle {

/// "cannot open /dev/kfd: Permission denied", for the first of `files` that this process may not
/// use; empty if it may use all. It asks the kernel without opening them, which wakes no device.
[[nodiscard]] std::string find_closed_device(const Strings& files);
/// The same, but it opens them, so that their drivers have a say too.
[[nodiscard]] std::string try_opening_devices(const Strings& files);

}  // namespace heddle
