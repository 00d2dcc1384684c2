#pragma once

#include <string>

namespace heddle::git {

/// Says where other repositories are kept, and when they are fetched again.
struct DownloadSpec {
  /// This folder holds what has been fetched of other repositories.
  std::string folder;
  /// Nothing is fetched, and only what is there already is used.
  bool offline = false;
  /// A branch or tag that was looked up after this time is not looked up again.
  double fresh_after = 0;
  /// This folder holds the git objects that have passed between this machine and another.
  std::string mirrors;

  static void fields(auto& self, auto&& field) {
    field("folder", self.folder);
    field("offline", self.offline);
    field("fresh_after", self.fresh_after);
    field("mirrors", self.mirrors);
  }
};

}  // namespace heddle::git
