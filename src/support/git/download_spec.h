#pragma once

#include <string>

#include "support/base/fields.h"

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

  HEDDLE_FIELDS(folder, offline, fresh_after, mirrors)
};

}  // namespace heddle::git
