#pragma once

#include <string>

#include "support/os/process.h"

namespace heddle::git {

/// Where one of the user's repositories keeps its data, and what it lacks of its remote's.
struct CloneFacts {
  std::string folder;
  std::string objects;
  std::string shallow_file;
  /// The remote's URL; empty if there is no remote.
  std::string url;
  /// The clone lacks older commits.
  bool is_shallow = false;
  /// The clone lacks files or folders of commits that it has.
  bool is_partial = false;
  /// The clone follows only some of the remote's branches.
  bool is_single_branch = false;

  /// `remote` is the name to prefer among several. Throws `Error`.
  [[nodiscard]] static CloneFacts read(const Runner& run, const std::string& folder,
                                       const std::string& remote);
  /// This overload takes the output of `git config --null --list` in `folder` as `settings`.
  [[nodiscard]] static CloneFacts read(const Runner& run, const std::string& folder,
                                       const std::string& remote, std::string_view settings);

  [[nodiscard]] bool is_incomplete() const { return is_shallow || is_partial || is_single_branch; }

  /// Returns the variables that let git reach the remote from another repository as from this one:
  /// with the credentials, proxies and URL rules that apply only here.
  [[nodiscard]] StringMap remote_variables(const Runner& run) const;
};

}  // namespace heddle::git
