#pragma once

#include <string>
#include <vector>

#include "config/repository_settings.h"
#include "workflow/model/library.h"

namespace heddle::run {

/// Returns whether one of the workflows calls a workflow of another repository that has not been
/// read.
[[nodiscard]] bool has_unread_call(const std::vector<workflow::WorkflowPtr>& workflows);

/// Adds an error to `diagnostics` for each gate that fits no job, of `loaded` or of any other
/// workflow under `root`. `library` reads those others, and only if that is needed. A library that
/// cannot download gives no error for a gate whose job may be in another repository.
void check_gates(const config::RepositorySettings& settings, const std::string& root,
                 const std::vector<workflow::WorkflowPtr>& loaded, workflow::Library& library,
                 workflow::Diagnostics& diagnostics);

/// Loads the settings under `root` and checks their gates, for an event that triggers no workflow.
/// It follows no link and downloads nothing. Throws `InvalidInput` if the settings are invalid.
void check_repository_settings(const std::string& root);

}  // namespace heddle::run
