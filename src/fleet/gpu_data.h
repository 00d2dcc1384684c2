#pragma once

#include <vector>

#include "expr/value.h"
#include "lease/status.h"

namespace heddle::fleet {

/// What `--json` shows of GPUs. It is made on their host, which alone knows its users' names.
[[nodiscard]] expr::Value gpu_data(const std::vector<lease::GpuStatus>& gpus);

}  // namespace heddle::fleet
