#pragma once

#include <memory>
#include <string>

#include "protocol/job_policy.h"
#include "support/git/git.h"
#include "support/git/git_stores.h"

namespace heddle::sources {

/// Reads working trees as `git add` would, but without the settings that make git overlook edits.
/// The user's line ends and clean filters apply, since a commit would have their result. A filter
/// runs in a sandbox with no network, where it can write only to `folder()`.
class TreeReader {
 public:
  /// Where no sandbox can be made, a tree's filters run only if `policy` allows unconfined jobs.
  explicit TreeReader(const protocol::JobPolicy& policy) : policy_(policy) {}

  /// Returns git for the working tree in `root`, whose repository has these `settings`.
  [[nodiscard]] git::Git git(const std::string& root, const StringMap& settings);
  /// Returns a folder in heddle's cache that is removed with this object. The first call makes it.
  [[nodiscard]] const std::string& folder();

 private:
  protocol::JobPolicy policy_;
  std::unique_ptr<git::RunFolder> folder_;
};

/// Returns git's arguments for listing its settings.
[[nodiscard]] Strings list_settings_arguments();
/// Returns the settings that git has in `root`.
[[nodiscard]] StringMap settings_in(const std::string& root);

}  // namespace heddle::sources
