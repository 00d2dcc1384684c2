#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "gpu/devices/labels.h"
#include "workflow/model/node.h"

// Readers for the machine settings that the schema alone cannot check. Each function reports
// invalid values to `file`.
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

/// Reads a size such as "80GiB", in bytes. Returns nullopt if `key` is missing or invalid.
[[nodiscard]] std::optional<std::size_t> read_size(const workflow::Node& parent,
                                                   std::string_view key,
                                                   const workflow::Reporter& file);
/// Reads a whole number from `least` to a million. Returns nullopt if `key` is missing or invalid.
[[nodiscard]] std::optional<std::size_t> read_count(const workflow::Node& parent,
                                                    std::string_view key, std::size_t least,
                                                    const workflow::Reporter& file);

}  // namespace heddle::config
