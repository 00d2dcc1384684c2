#pragma once

#include <string>
#include <vector>

#include "gpu/lease/status.h"
#include "output/terminal/terminal.h"

namespace heddle::output {

/// Returns a table of GPUs, with each GPU's holder, queue and fault under its row.
[[nodiscard]] std::string gpu_table(const std::vector<lease::GpuStatus>& gpus,
                                    const Palette& paint);

}  // namespace heddle::output
