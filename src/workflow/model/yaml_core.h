#pragma once

#include <cstddef>
#include <string_view>

#include "workflow/expr/value.h"

// What both YAML readers share.

namespace heddle::workflow {

constexpr int kMaxYamlDepth = 50;
constexpr std::size_t kMaxYamlNodes = 200'000;

/// The value of a scalar without quotes, by YAML 1.2's core schema.
[[nodiscard]] expr::Value core_value(std::string_view text);

}  // namespace heddle::workflow
