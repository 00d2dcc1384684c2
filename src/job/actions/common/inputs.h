#pragma once

#include <string>
#include <string_view>

#include "support/base/text.h"
#include "support/os/environment.h"

// Reads an action's inputs as `@actions/core` does. The keys of `inputs` must be in lower case.
namespace heddle::actions {

[[nodiscard]] inline std::string read_input(const StringMap& inputs, std::string_view name,
                                            std::string_view fallback) {
  const auto given = lookup(inputs, name);
  return std::string(trim(given).empty() ? fallback : trim(given));
}

[[nodiscard]] inline bool read_flag(const StringMap& inputs, std::string_view name, bool fallback) {
  return equals_ignoring_case(read_input(inputs, name, fallback ? "true" : "false"), "true");
}

}  // namespace heddle::actions
