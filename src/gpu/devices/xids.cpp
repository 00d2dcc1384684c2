#include "gpu/devices/xids.h"

#include <algorithm>
#include <array>

namespace heddle::gpu {
namespace {

/// The Xids for which docs.nvidia.com/deploy/xid-errors, in October 2025, gave as the first action
/// a reset of the GPU, a restart of the machine (79, 151), or a check of its memory (48) or its
/// power cables (54). An NVLink error needs a reset only in some cases, and the driver's recovery
/// action reports those.
constexpr auto kXidsThatNeedRepair = std::to_array<std::size_t>(
    {46, 48, 54, 62, 64, 79, 95, 109, 110, 119, 120, 136, 140, 143, 151, 155, 156, 158});

/// The Xids that a program causes by a mistake such as an illegal address, or by being killed.
/// Tests do both on purpose. Xid 63 says that a row of memory was remapped as it should be.
constexpr auto kEverydayXids = std::to_array<std::size_t>({13, 31, 43, 45, 63});

}  // namespace

XidAction action_for_xid(std::size_t xid, const protocol::XidSettings& settings) {
  const auto is_in = [&](const auto& list) { return std::ranges::find(list, xid) != list.end(); };
  if (is_in(settings.quarantining)) return XidAction::quarantine;
  if (is_in(settings.ignored) || is_in(kEverydayXids)) return XidAction::ignore;
  return is_in(kXidsThatNeedRepair) ? XidAction::quarantine : XidAction::warn;
}

}  // namespace heddle::gpu
