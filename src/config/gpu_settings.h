#pragma once

#include <cstddef>
#include <vector>

#include "gpu/devices/labels.h"
#include "workflow/model/node.h"

// Readers for the machine settings about GPUs. Each function reports invalid values to `file`.
namespace heddle::config {

/// Reads `hosts.NAME.gpus`.
[[nodiscard]] gpu::Gpus read_declared_gpus(const workflow::Node& list,
                                           const workflow::Reporter& file);
/// Reads `hosts.NAME.ignore-xids` or `hosts.NAME.quarantine-xids`.
[[nodiscard]] std::vector<std::size_t> read_xids(const workflow::Node& list,
                                                 const workflow::Reporter& file);
/// Reads one entry of `labels`.
[[nodiscard]] gpu::GpuRequirement read_label_meaning(const workflow::Node& meaning,
                                                     const workflow::Reporter& file);

}  // namespace heddle::config
