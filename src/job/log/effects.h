#pragma once

#include <optional>
#include <string>

#include "results/tests/runner_crashes.h"
#include "support/base/text.h"
#include "support/os/environment.h"
#include "workflow/expr/value.h"

namespace heddle::job {

/// What steps leave behind for the later steps of their job.
struct JobEffects {
  /// The workflow's and the job's `env`, and what `GITHUB_ENV` has added.
  StringMap env;
  /// From `GITHUB_PATH`, the latest first.
  Strings path;

  void prepend_path(const std::string& folder) {
    std::erase(path, folder);
    path.insert(path.begin(), folder);
  }
};

/// What one process reports about its own step, through commands and files.
struct StepEffects {
  expr::Object outputs;
  StringMap state;
  /// Where the step's process was started; empty if the step has none.
  std::string directory;
  /// The step's script names pytest, whose output with `-q` has no heading to recognize it by.
  bool runs_pytest = false;
  /// For a script in a job with `fail-on: test`.
  std::optional<results::RunnerCrashes> deaths;
  /// Set by a malformed or forbidden command, which fails the step whatever its exit code.
  std::string error;
  /// `ACTIONS_ALLOW_UNSECURE_COMMANDS` and `ACTIONS_ALLOW_UNSECURE_STOPCOMMAND_TOKENS`.
  bool may_use_unsecure_commands = false;
  bool may_use_any_stop_token = false;
  /// Set by `::echo::`.
  std::optional<bool> echo;
  /// While set, lines that look like commands are text.
  std::string stop_token;
};

}  // namespace heddle::job
