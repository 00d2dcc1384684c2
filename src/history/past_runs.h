#pragma once

#include <string>
#include <vector>

#include "history/run_view.h"

namespace heddle::history {

/// The runs of one repository, as seen from its worktree at `root`.
struct PastRuns {
  std::string root;
  std::string folder;

  /// Returns the run whose number the user has `typed`. If that is empty, returns the latest run of
  /// this worktree, or else of the repository. Throws `InvalidInput` if there is no such run.
  [[nodiscard]] int find(const std::string& typed) const;
  [[nodiscard]] std::string folder_of(int run) const { return cat(folder, '/', run); }
  /// Throws `Error` for a journal that cannot be read.
  [[nodiscard]] RunView load(int run) const;
};

/// Returns the jobs with that name, or else with that id or number. An empty `typed` means all
/// jobs. Throws `InvalidInput` if no job fits.
[[nodiscard]] std::vector<int> find_jobs(const RunView& view, const std::string& typed);

}  // namespace heddle::history
