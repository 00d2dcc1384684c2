#pragma once

#include <string>
#include <vector>

#include "lease/status.h"
#include "report/terminal.h"

namespace heddle::report {

/// A table, with each GPU's holder, queue and fault under its row.
[[nodiscard]] std::string gpu_table(const std::vector<lease::GpuStatus>& gpus,
                                    const Palette& paint);

}  // namespace heddle::report
