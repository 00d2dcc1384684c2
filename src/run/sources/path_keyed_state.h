#pragma once

#include <string>
#include <vector>

#include "run/sources/repository_identity.h"

// Runs and caches whose key was made from a worktree's path alone may belong to several
// repositories. These functions find the repository that each belongs to.
namespace heddle::sources {

struct StoredRun {
  int number = 0;
  /// Seconds since 1970.
  double time = 0;
  std::string root;
  /// The remote as in `Origin::remote`; empty unless the remote is on a server.
  std::string remote;
  /// The commit of HEAD; empty if there was none.
  std::string commit;
  bool is_own = false;
};

[[nodiscard]] std::string runs_folder_of(const std::string& key);
[[nodiscard]] std::string caches_folder_of(const std::string& key);

/// Returns the numbers of the runs in a folder, in rising order.
[[nodiscard]] std::vector<int> run_numbers_in(const std::string& folder);

/// Returns the latest `limit` runs under `key`, the oldest first, with `is_own` not yet set.
[[nodiscard]] std::vector<StoredRun> stored_runs(const std::string& key, std::size_t limit);

/// Returns the runs under the `path_key` of `worktree`. This repository's runs have `is_own`.
[[nodiscard]] std::vector<StoredRun> runs_at_path(const std::string& worktree,
                                                  const Location& location, const Origin& origin);

}  // namespace heddle::sources
