#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "gpu/devices/labels.h"
#include "workflow/model/node.h"

// The values of the machine's settings that the schema alone cannot check. Each reports its faults.
namespace heddle::config {

/// `hosts.NAME.gpus`.
[[nodiscard]] gpu::Gpus read_declared_gpus(const workflow::Node& list,
                                           const workflow::Reporter& file);
/// `hosts.NAME.ignore-xids` or `quarantine-xids`.
[[nodiscard]] std::vector<std::size_t> read_xids(const workflow::Node& list,
                                                 const workflow::Reporter& file);
/// One entry of `labels`.
[[nodiscard]] gpu::GpuRequirement read_label_meaning(const workflow::Node& meaning,
                                                     const workflow::Reporter& file);

/// These give nothing if `parent` lacks `key`.
[[nodiscard]] std::optional<std::size_t> read_size(const workflow::Node& parent,
                                                   std::string_view key,
                                                   const workflow::Reporter& file);
[[nodiscard]] std::optional<std::size_t> read_count(const workflow::Node& parent,
                                                    std::string_view key, std::size_t least,
                                                    const workflow::Reporter& file);

}  // namespace heddle::config
