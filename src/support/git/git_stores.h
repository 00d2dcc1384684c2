#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "support/os/fd.h"
#include "support/os/removable.h"

// The folders of git objects in heddle's cache: snapshots and mirrors. Whoever uses one holds a
// shared lock on the folder itself, and nothing removes it meanwhile.
namespace heddle::git {

/// Creates the folder if needed, marks it as used, and protects it while the result is open.
[[nodiscard]] Fd hold_store(const std::string& folder);

/// Removes the folder unless somebody holds it, and returns whether it did. With `only_ask`, it
/// returns whether it would.
bool remove_unless_held(const std::string& folder, bool only_ask = false) noexcept;

/// Returns the total bytes of the files in a store.
[[nodiscard]] std::size_t size_of_store(const std::string& folder);

/// A new folder among the snapshots, for one run. It is removed when the last copy of this object
/// in any forked process goes, or by the next pruning if they are killed.
class RunFolder {
 public:
  explicit RunFolder(const std::string& cache);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  Fd hold_;
};

/// Returns all snapshots and mirrors below `cache`.
[[nodiscard]] std::vector<Removable> removable_git_stores(const std::string& cache);

struct PrunedStores {
  std::size_t count = 0;
  std::size_t bytes = 0;
};

/// How long a store that nobody uses is kept.
constexpr double kStoreLifetimeSeconds = 14 * 24 * 3600;

/// Removes the stores that nobody holds and that were last used more than `older_than` seconds ago,
/// or longer ago than their lifetime.
PrunedStores prune_git_stores(const std::string& cache, double older_than = kStoreLifetimeSeconds,
                              bool only_count = false);

}  // namespace heddle::git
