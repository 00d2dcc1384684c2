#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/machine_settings.h"
#include "config/repository_settings.h"
#include "hosts/dispatch/hosts.h"
#include "hosts/dispatch/local_host.h"
#include "run/setup/environments.h"
#include "run/setup/run_request.h"
#include "run/setup/tested_code.h"
#include "run/setup/variables.h"
#include "run/sources/repository.h"
#include "workflow/model/workflow.h"
#include "workflow/plan/scheduler.h"

namespace heddle::run {

/// Everything that `run` and `plan` read before they decide anything.
struct Project {
  RunRequest request;
  config::MachineSettings machine;
  config::RepositorySettings settings;
  Variables variables;
  StringMap local_repositories;
  hosts::Hosts hosts;
  hosts::LocalHost local_host;
  protocol::IsolationSpec isolation;
  protocol::DownloadSpec downloads;
  sources::Repository repository;
  TestedCode code;
  std::vector<workflow::WorkflowPtr> workflows;
  /// Warnings about those files.
  workflow::Diagnostics diagnostics;
  /// Only the server sets these. Without them, `--approve` decides.
  std::optional<Environments> environments;

  /// Changes to the request's directory. Throws `InvalidInput`, and starts nothing but git.
  [[nodiscard]] static Project load(RunRequest request);

  /// The warnings about the settings and about `relevant` workflows, ready to print.
  [[nodiscard]] std::string warnings(const std::vector<workflow::WorkflowPtr>& relevant) const;

  /// What workers inherit: no variable that supplied a secret.
  [[nodiscard]] StringMap worker_environment() const;

  /// The options refer to this project.
  [[nodiscard]] plan::SchedulerOptions scheduler_options() const;
};

}  // namespace heddle::run
