#pragma once

#include <functional>
#include <string>

#include "config/serve_settings.h"
#include "support/base/error.h"
#include "support/git/git.h"

namespace heddle::server {

/// The remote cannot be fetched from, for now.
class Unreachable : public Error {
 public:
  using Error::Error;
};

/// A pull request has no merge commit.
class Unmergeable : public Error {
 public:
  using Error::Error;
};

/// The server's clone of a repository. It has no files checked out, and is to served runs what the
/// user's repository is to others. Methods throw `Error`.
class ServedMirror {
 public:
  ServedMirror(const config::ServeSettings& settings, const config::ServedRepository& repository);

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] const git::Git& git() const { return git_; }

  /// All branches and tags, and the refs of that pull request unless it is 0. It replaces a mirror
  /// that turns out to be damaged.
  void fetch(const std::string& token, int pull_request) const;
  /// Fetches, and returns the objects of the remote's branches and tags by their full names there.
  [[nodiscard]] StringMap fetch_refs(const std::string& token) const;
  /// For a commit that no ref leads to any more. False if the remote does not give it.
  [[nodiscard]] bool fetch_commit(const std::string& token, const std::string& commit) const;
  /// Asks the remote, and remembers the answer.
  void learn_default_branch(const std::string& token) const;

  /// Reads the commit's files for that long at most, and throws `Error` if one is damaged.
  void verify(const std::string& commit, double seconds) const;
  /// Reads all objects, and empties the mirror if one is damaged, so that the next fetch fills it
  /// anew. Returns whether it did.
  [[nodiscard]] bool discard_if_damaged() const;
  /// Keeps the commit for as long as the run is stored, so that it can be rerun. It does not throw.
  void keep_for_run(int run, const std::string& commit) const;
  /// Drops the commits of runs that are gone and of old pull requests, and packs the rest.
  void prune(const std::string& runs_folder, double max_age, bool is_disk_short) const;

  /// The remote's HEAD; or else main, master, or its only branch. Empty if there is none.
  [[nodiscard]] std::string default_branch() const;
  /// "refs/heads/NAME" or else "refs/tags/NAME", whichever exists. `name` may be such a full name
  /// already. Empty if the remote has no such branch or tag.
  [[nodiscard]] std::string find_ref(const std::string& name) const;
  /// Of a ref by its full name on the remote, or of an object's id. Empty if there is none.
  [[nodiscard]] std::string commit_of(const std::string& name) const;
  [[nodiscard]] bool is_ancestor(const std::string& commit, const std::string& of) const;
  /// The commit that merges `head` into the branch `base`: the remote's if that is of this head
  /// and of the branch's latest commit, or else a new one. Throws `Unmergeable`.
  [[nodiscard]] std::string merge(int pull_request, const std::string& base,
                                  const std::string& head) const;

  /// Ends a wait for the remote, by returning true.
  std::function<bool()> give_up;
  /// A fetch that shows no progress for this long has stalled, whatever its protocol.
  double stall_seconds = 90;

 private:
  /// Makes the clone if need be. Only one process at a time changes its refs.
  [[nodiscard]] Fd lock() const;
  // These need that lock.
  void initialize() const;
  void discard() const;
  void fetch_locked(const std::string& token, int pull_request) const;
  /// Throws `Unreachable`.
  [[nodiscard]] std::string ask_remote(const std::string& token, Strings arguments) const;
  /// False also if `seconds` are not enough to tell.
  [[nodiscard]] bool is_damaged(const Strings& revisions, double seconds) const;
  [[nodiscard]] StringMap refs() const;
  [[nodiscard]] std::string default_branch_path() const {
    return root_ + "/.git/heddle-default-branch";
  }

  std::string root_;
  std::string url_;
  std::string server_;
  git::Git git_;
};

/// Frees the space of the mirrors that the settings do not list, and that were last fetched into
/// that long ago. Their runs stay.
void empty_unserved_mirrors(const config::ServeSettings& settings, double unused_seconds);

}  // namespace heddle::server
