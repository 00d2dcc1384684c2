#pragma once

#include <string>
#include <vector>

#include "config/repository_settings.h"
#include "workflow/model/library.h"

namespace heddle::run {

/// Adds an error to `diagnostics` for each gate that fits no job, of `loaded` or of any other
/// workflow under `root`. `library` reads those others, and only if that is needed.
void check_gates(const config::RepositorySettings& settings, const std::string& root,
                 const std::vector<workflow::WorkflowPtr>& loaded, workflow::Library& library,
                 workflow::Diagnostics& diagnostics);

/// For an event that triggers nothing, and so loads no project. It follows no link and downloads
/// nothing. Throws `InvalidInput` if the settings under `root` are invalid.
void check_repository_settings(const std::string& root);

}  // namespace heddle::run
