#pragma once

#include <vector>

#include "gpu/lease/status.h"
#include "workflow/expr/value.h"

namespace heddle::hosts {

/// What `--json` shows of GPUs. It is made on their host, which alone knows its users' names.
[[nodiscard]] expr::Value gpu_data(const std::vector<lease::GpuStatus>& gpus);

}  // namespace heddle::hosts
