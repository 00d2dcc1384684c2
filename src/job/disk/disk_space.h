#pragma once

#include <cstddef>
#include <string>

#include "job/disk/pruning.h"

// Frees disk space by removing what heddle keeps only to save time.
namespace heddle::job {

struct RoomRequest {
  /// Where a host keeps workspaces, and where it keeps snapshots and mirrors.
  std::string work_dir;
  std::string cache;
  /// The disk of this folder is to have `wanted` bytes free.
  std::string folder;
  std::size_t wanted = 0;
  /// Nothing in this folder is removed, since the caller is about to use it.
  std::string spared;
  bool only_count = false;
};

/// Removes what lies on that disk and is not in use, the longest unused first, until there is
/// enough room. If there is enough already, it costs one system call.
Removed make_room(const RoomRequest& request) noexcept;

/// The free bytes below which the disk of `folder` counts as full: too few to record a run.
[[nodiscard]] std::size_t disk_reserve(const std::string& folder);
[[nodiscard]] bool is_disk_full(const std::string& folder);

}  // namespace heddle::job
