#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "support/os/fd.h"
#include "support/os/removable.h"

namespace heddle::job {

/// The bytes that the files under `folder` take on their disk.
[[nodiscard]] std::size_t disk_usage(const std::string& folder);

/// Writes the size of a workspace that is kept into its lock file, so that pruning need not count.
void note_size(const std::string& workspace, const Fd& lock) noexcept;

/// Removes the workspaces that no job holds and that are more than a week old, and then the oldest
/// until the rest fit into `size_limit`; but never the newest. Unless one has `just_been_kept`, it
/// looks only once an hour.
void prune_workspaces(const std::string& work_dir, std::size_t size_limit,
                      bool just_been_kept) noexcept;

[[nodiscard]] std::vector<Removable> removable_workspaces(const std::string& work_dir);

struct Removed {
  std::size_t count = 0;
  std::size_t bytes = 0;
};

/// Removes those that no job holds and that are older than that many seconds, or than a week.
/// `repository` is the key of one, or empty for all.
Removed remove_workspaces(const std::string& work_dir, const std::string& repository,
                          double older_than, bool only_count);

}  // namespace heddle::job
