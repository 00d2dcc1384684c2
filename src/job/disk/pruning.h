#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "support/os/fd.h"
#include "support/os/removable.h"

// Measures and removes the workspaces that jobs have left behind.
namespace heddle::job {

/// Returns the bytes that the files under `folder` take on their disk.
[[nodiscard]] std::size_t disk_usage(const std::string& folder);

/// Writes the size of a kept workspace into its lock file, so that pruning need not measure it.
void note_size(const std::string& workspace, const Fd& lock) noexcept;

/// Removes the workspaces that are more than a week old, and then the oldest ones until the rest
/// fit into `size_limit`. A workspace that a job holds is never removed, and the newest is never
/// removed for its size. Unless `just_been_kept` says that a job has just kept its workspace,
/// pruning runs at most once an hour.
void prune_workspaces(const std::string& work_dir, std::size_t size_limit,
                      bool just_been_kept) noexcept;

[[nodiscard]] std::vector<Removable> removable_workspaces(const std::string& work_dir);

struct Removed {
  std::size_t count = 0;
  std::size_t bytes = 0;
};

/// Removes the workspaces that no job holds and that are older than `older_than` seconds or than a
/// week. `repository` is the key of one repository, or empty for all. With `only_count`, the
/// workspaces are counted but not removed.
Removed remove_workspaces(const std::string& work_dir, const std::string& repository,
                          double older_than, bool only_count);

}  // namespace heddle::job
