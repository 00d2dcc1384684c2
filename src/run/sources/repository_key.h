#pragma once

#include <string>

// Which of heddle's folders belong to a repository. docs/learning/history.md gives the rules.
namespace heddle::sources {

/// What the worktrees of a repository do not share, because builds in it depend on their paths.
struct WorktreeFolders {
  /// What the paths of its workspaces start with, under the work folder.
  std::string workspace_prefix;
  /// The name of its tool cache.
  std::string tool_cache;
};

/// `key` is the `Repository::key` of the worktree at `root`.
[[nodiscard]] WorktreeFolders folders_of_worktree(const std::string& root, const std::string& key);

}  // namespace heddle::sources
