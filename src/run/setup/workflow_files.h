#pragma once

#include <string>
#include <vector>

#include "config/repository_settings.h"
#include "protocol/isolation_spec.h"
#include "run/setup/run_request.h"
#include "run/setup/tested_code.h"
#include "workflow/model/workflow.h"

namespace heddle::run {

/// The workflows and settings of the code under test.
struct WorkflowFiles {
  /// The folder whose `.github` holds the files.
  std::string root;
  /// The folders of `--local-repository`, by `Reference::repository_key`.
  StringMap local_repositories;
  config::RepositorySettings settings;
  std::vector<workflow::WorkflowPtr> workflows;
  /// The warnings about these files, and about the machine's settings.
  workflow::Diagnostics diagnostics;

  /// Reads the settings, the workflows that `request` selects, and the workflows that those call,
  /// which are downloaded with `token`. `local_repositories` must be set. Throws `InvalidInput`.
  void load(const RunRequest& request, const TestedCode& code, const git::DownloadSpec& downloads,
            const std::string& token);

  /// Returns the warnings about the settings and about the `relevant` workflows, ready to print.
  [[nodiscard]] std::string warnings(const std::vector<workflow::WorkflowPtr>& relevant) const;
};

/// Loads the settings under `root` and checks their gates, for an event that triggers no workflow.
/// This follows no link and downloads nothing. Throws `InvalidInput` if the settings are invalid.
void check_repository_settings(const std::string& root);

}  // namespace heddle::run
