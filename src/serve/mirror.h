#pragma once

#include <functional>
#include <string>

#include "base/error.h"
#include "config/serve_settings.h"
#include "sources/git.h"

namespace heddle::serve {

/// Whether git would take it as a name, and never as an option or a revision with operators.
[[nodiscard]] bool is_ref_name(std::string_view name);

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
class Mirror {
 public:
  Mirror(const config::ServeSettings& settings, const config::ServedRepository& repository);

  [[nodiscard]] const std::string& root() const { return root_; }

  /// All branches and tags, and the refs of that pull request unless it is 0.
  void fetch(const std::string& token, int pull_request) const;
  /// For a commit that no ref leads to any more. False if the remote does not give it.
  [[nodiscard]] bool fetch_commit(const std::string& token, const std::string& commit) const;
  /// Asks the remote, and remembers the answer.
  void learn_default_branch(const std::string& token) const;
  /// Packs its objects, if git finds that due.
  void tidy() const;

  /// The remote's HEAD; or else main, master, or its only branch. Empty if there is none.
  [[nodiscard]] std::string default_branch() const;
  /// The objects of the remote's branches and tags, by their full names there.
  [[nodiscard]] StringMap refs() const;
  /// Of such a name, or of an object's id. Empty if there is none.
  [[nodiscard]] std::string commit_of(const std::string& name) const;
  /// The commit that merges `head` into the branch `base`: the remote's if that has one of this
  /// head, or else a new one. Throws `Unmergeable`.
  [[nodiscard]] std::string merge(int pull_request, const std::string& base,
                                  const std::string& head) const;

  /// Writes the commit's workflows and heddle.yml below `folder`, which it empties first. Links are
  /// left out, since they could lead to this machine's files.
  void export_workflows(const std::string& commit, const std::string& folder) const;

  /// Ends a wait for the remote, by returning true.
  std::function<bool()> give_up;

 private:
  /// Makes the clone if need be. Only one process at a time changes its refs.
  [[nodiscard]] Fd lock() const;
  /// Throws `Unreachable`.
  [[nodiscard]] std::string ask_remote(const std::string& token, Strings arguments) const;

  std::string root_;
  std::string url_;
  std::string server_;
  sources::Git git_;
};

}  // namespace heddle::serve
