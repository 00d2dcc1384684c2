#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/base/text.h"
#include "support/os/environment.h"
#include "support/os/fd.h"

namespace heddle::sources {

/// The runs that a repository has under a key that was made from a worktree's path.
struct EarlierRuns {
  std::string key;
  std::vector<int> runs;

  static void fields(auto& self, auto&& field) {
    field("key", self.key);
    field("runs", self.runs);
  }
};

/// What heddle remembers of a repository, in order to recognize it later.
struct RepositoryRecord {
  int format = 1;
  std::string key;
  /// These four members are from the repository's `Location` and `Origin`, as last seen.
  std::string git_folder;
  std::string stamp;
  std::string settings_stamp;
  std::string remote;
  /// Empty until the repository has had a commit.
  std::string first_commit;
  /// By the root of each worktree that has been seen: the key under which its workspaces and tool
  /// cache stay, or nothing if that is `key`.
  StringMap worktrees;
  /// The runs that have yet to be moved under `key`.
  std::vector<EarlierRuns> to_move;

  /// Returns the record last saved for a worktree. It may be of an earlier repository at `root`.
  [[nodiscard]] static std::optional<RepositoryRecord> last_at(const std::string& root);
  [[nodiscard]] static std::optional<RepositoryRecord> with_key(const std::string& key);
  [[nodiscard]] static std::vector<RepositoryRecord> all();
  /// Takes the lock that saving a record requires. Throws `Error`.
  [[nodiscard]] static Fd lock();

  /// Replaces the record's file in one step, and makes `last_at(root)` find it. Throws `Error`.
  void save(const std::string& root) const;

  static void fields(auto& self, auto&& field) {
    field("format", self.format);
    field("key", self.key);
    field("git_folder", self.git_folder);
    field("stamp", self.stamp);
    field("settings_stamp", self.settings_stamp);
    field("remote", self.remote);
    field("first_commit", self.first_commit);
    field("worktrees", self.worktrees);
    field("to_move", self.to_move);
  }
};

/// Returns the key that depends on nothing but a folder's path.
[[nodiscard]] std::string path_key(const std::string& root);

}  // namespace heddle::sources
