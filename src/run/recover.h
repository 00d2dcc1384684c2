#pragma once

#include <string>

#include "base/text.h"

namespace heddle::run {

/// Where workers note their containers.
[[nodiscard]] std::string container_records();

/// Finishes the clean-up of jobs whose workers have died. Returns what the user should know.
[[nodiscard]] Strings recover_quietly();
/// `heddle recover`. Returns its exit code.
int recover();

}  // namespace heddle::run
