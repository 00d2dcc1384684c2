#pragma once

#include <cstddef>
#include <string>

#include "base/fd.h"

namespace heddle::warden {

/// Writes the size of a workspace that is kept into its lock file, so that pruning need not count.
void note_size(const std::string& workspace, const Fd& lock) noexcept;

/// Removes the workspaces that no job holds and that are more than a week old, and then the oldest
/// until the rest fit into `size_limit`; but never the newest. Unless one has `just_been_kept`, it
/// looks only once an hour.
void prune_workspaces(const std::string& work_dir, std::size_t size_limit,
                      bool just_been_kept) noexcept;

}  // namespace heddle::warden
