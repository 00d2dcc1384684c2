#pragma once

#include <cstddef>
#include <cstdint>

#include "protocol/gpus.h"

// An Xid is the number of an error that NVIDIA's driver reports.
namespace heddle::gpu {

enum class XidAction : std::uint8_t { ignore, warn, quarantine };

/// Returns the action for an Xid. The action follows NVIDIA's catalogue, unless `settings` list the
/// Xid.
[[nodiscard]] XidAction action_for_xid(std::size_t xid, const protocol::XidSettings& settings);

}  // namespace heddle::gpu
