#pragma once

#include <string>

#include "support/os/environment.h"

namespace heddle {

/// Returns the environment for git where it needs the user's settings: in the user's repository,
/// and to reach a server. It lacks the variables that make git see other refs, commits or
/// attributes than the repository has.
[[nodiscard]] StringMap users_git_environment();

/// Returns the environment for git wherever it writes files for a job or merges them. No settings,
/// attributes, templates or variables of the user's or the system's apply.
[[nodiscard]] StringMap neutral_git_environment();

/// Returns the variables that keep git from fetching what a partial clone lacks into that clone.
[[nodiscard]] StringMap without_lazy_fetch();

/// Returns the variable that lets git read objects from `folder` too; none if `folder` is empty.
[[nodiscard]] StringMap with_alternate_objects(const std::string& folder);

/// Quotes a path for a list of alternate object folders.
[[nodiscard]] std::string quoted_for_git(const std::string& path);

/// Adds one of git's settings to `variables`, after those that the environment gives already.
void add_git_setting(StringMap& variables, const std::string& key, const std::string& value);

/// Parses the output of `git config --null`, and keeps the last value of each key.
[[nodiscard]] StringMap parse_git_settings(std::string_view output);

/// Returns whether git takes a setting's value for true.
[[nodiscard]] bool is_true_for_git(std::string_view value);

}  // namespace heddle
