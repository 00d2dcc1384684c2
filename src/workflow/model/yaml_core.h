#pragma once

#include <string_view>

#include "workflow/expr/value.h"

namespace heddle::workflow {

/// Returns the value of a scalar without quotes, by YAML 1.2's core schema.
[[nodiscard]] expr::Value core_value(std::string_view text);

}  // namespace heddle::workflow
