#pragma once

#include <map>
#include <string>

#include "support/base/text.h"
#include "support/os/environment.h"

namespace heddle::run {

// These functions read the values of repeated flags, and throw `InvalidInput` for a malformed one.

/// Returns the images by label, in lower case.
[[nodiscard]] StringMap parse_platforms(const Strings& flags);
/// Returns absolute folders, by `Reference::repository_key`.
[[nodiscard]] StringMap parse_local_repositories(const Strings& flags);
[[nodiscard]] std::map<std::string, Strings> parse_matrix_filter(const Strings& flags);

/// Carries out `-C`.
void enter_directory(const std::string& directory);

}  // namespace heddle::run
