#pragma once

#include <vector>

#include "gpu/lease/status.h"
#include "workflow/expr/value.h"

namespace heddle::hosts {

/// Returns what `--json` shows about GPUs. Call it on the GPUs' host, because only that host knows
/// its users' names.
[[nodiscard]] expr::Value gpu_data(const std::vector<lease::GpuStatus>& gpus);

}  // namespace heddle::hosts
