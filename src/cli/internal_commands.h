#pragma once

#include <optional>
#include <string_view>

#include "support/base/text.h"

namespace heddle::cli {

/// Runs one of the commands by which heddle starts itself, which the help does not list. Returns
/// the exit code, or nothing if `name` is no such command.
[[nodiscard]] std::optional<int> run_internal_command(std::string_view name,
                                                      const Strings& arguments);

}  // namespace heddle::cli
