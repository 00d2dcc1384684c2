#pragma once

#include <set>
#include <string>

#include "support/base/text.h"

// The facts that identify a repository. Nothing here writes to a repository or uses a network.
namespace heddle::sources {

/// The facts about a worktree's repository that the file system gives without starting git.
struct Location {
  std::string root;
  /// The git folder that all worktrees have in common. For a plain folder, where that would be.
  std::string git_folder;
  bool is_git = false;
  /// `root` was made by `git worktree add`.
  bool is_linked = false;
  /// The `stamp_of` the repository's objects, or of the plain folder.
  std::string stamp;
  /// When the stamped folder was made, in seconds since 1970; 0 if that is unknown.
  double created = 0;
  /// This stamp changes when git's settings for the repository do.
  std::string settings_stamp;

  [[nodiscard]] static Location of(const std::string& root);

  /// Returns the worktree that is not linked, or else `root`.
  [[nodiscard]] std::string main_root() const;
  /// Returns the roots of all worktrees that git knows of, and that still belong to the repository.
  [[nodiscard]] Strings worktrees() const;
};

/// Returns a folder's inode and time of birth, which stay when it is moved and differ for a new
/// folder at the same path. Empty if the file system records no time of birth.
[[nodiscard]] std::string stamp_of(const std::string& path);
/// Returns a folder's time of birth in seconds since 1970, or 0.
[[nodiscard]] double time_created(const std::string& path);

/// The facts about a repository that git gives. All are empty for a plain folder.
struct Origin {
  /// "owner/name" in lower case; for a remote on this machine, its path. Empty without a remote.
  std::string remote;
  bool is_shallow = false;

  [[nodiscard]] static Origin of(const Location& location);

  /// Returns whether the remote `other` names another repository. A path on this machine may be a
  /// copy of any repository on a server, and so contradicts only another path.
  [[nodiscard]] bool contradicts(const std::string& other) const;
};

/// Returns the root commit that HEAD's first parents lead to; empty if HEAD has no commit.
[[nodiscard]] std::string first_commit(const Location& location);
/// Returns the `commits` that the repository has.
[[nodiscard]] std::set<std::string> present_commits(const Location& location,
                                                    const Strings& commits);
/// Returns whether some branch, here or on a remote, has `commit` in its history.
[[nodiscard]] bool is_on_a_branch(const Location& location, const std::string& commit);

}  // namespace heddle::sources
