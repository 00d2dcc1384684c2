#pragma once

#include <string_view>

#include "gpu/devices/gpu_requirement.h"

namespace heddle::gpu {

/// Returns the GPUs that a job's `container.options` ask for. `--gpus all` counts as one GPU,
/// because the job's labels say how many GPUs its runner has.
[[nodiscard]] GpuRequirement read_container_options(std::string_view options);

}  // namespace heddle::gpu
