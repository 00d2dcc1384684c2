#pragma once

#include <string>

// Which of heddle's folders belong to a repository. docs/learning/history.md gives the rules.
namespace heddle::sources {

/// The folders that a repository's worktrees do not share, because builds depend on their paths.
struct WorktreeFolders {
  /// The start of the paths of the worktree's workspaces, under the work folder.
  std::string workspace_prefix;
  /// The name of the worktree's tool cache.
  std::string tool_cache;
};

/// `key` is the `Repository::key` of the worktree at `root`.
[[nodiscard]] WorktreeFolders folders_of_worktree(const std::string& root, const std::string& key);

}  // namespace heddle::sources
