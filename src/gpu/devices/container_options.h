#pragma once

#include <string_view>

#include "gpu/devices/gpu_requirement.h"

namespace heddle::gpu {

/// The GPUs that a job's `container.options` ask for. "All" of a runner's GPUs count as one: the
/// labels say how many that runner has.
[[nodiscard]] GpuRequirement read_container_options(std::string_view options);

}  // namespace heddle::gpu
