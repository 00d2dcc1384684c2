#pragma once

#include <cstdint>

#include "workflow/model/node.h"

namespace heddle::lint {

enum class InstanceRole : std::uint8_t { none, starts, stops };

/// Whether a step starts or stops a rented instance, through a runner action or a cloud's CLI.
[[nodiscard]] InstanceRole instance_role(const workflow::Node& step);

}  // namespace heddle::lint
