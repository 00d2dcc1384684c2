#pragma once

#include <string>

#include "support/os/process.h"

namespace heddle::git {

/// Where one of the user's repositories keeps its data, and what it lacks of its remote's.
struct CloneFacts {
  std::string folder;
  std::string objects;
  std::string shallow_file;
  /// Of the remote; empty if there is none.
  std::string url;
  /// It lacks older commits.
  bool is_shallow = false;
  /// It lacks files or folders of commits that it has.
  bool is_partial = false;
  /// It follows only some of the remote's branches.
  bool is_single_branch = false;

  /// `remote` is the name to prefer among several. Throws `Error`.
  [[nodiscard]] static CloneFacts read(const Runner& run, const std::string& folder,
                                       const std::string& remote);
  /// The same, for a caller that has the output of `git config --null --list` there.
  [[nodiscard]] static CloneFacts read(const Runner& run, const std::string& folder,
                                       const std::string& remote, std::string_view settings);

  [[nodiscard]] bool is_incomplete() const { return is_shallow || is_partial || is_single_branch; }

  /// The variables with which git reaches the remote from another repository as it would from this
  /// one: with the credentials, proxies and URL rules that apply only here.
  [[nodiscard]] StringMap remote_variables(const Runner& run) const;
};

}  // namespace heddle::git
