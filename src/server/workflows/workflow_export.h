#pragma once

#include <string>

#include "support/git/git.h"

namespace heddle::server {

/// Writes the commit's workflows and settings below `folder`, which it empties first, so that they
/// read as they would in a checkout. A link becomes a copy of the file of the commit that it leads
/// to, and so never leads to this machine's files.
///
/// Returns, by path, why a workflow or settings file could not be written. Throws `InvalidInput`
/// for a fault of the commit, and `Error` for one of the repository.
[[nodiscard]] StringMap export_workflows(const git::Git& git, const std::string& commit,
                                         const std::string& folder);

[[nodiscard]] inline bool is_settings_file(std::string_view path) {
  return among(path, ".github/heddle.yml .github/heddle.yaml");
}

}  // namespace heddle::server
