#pragma once

#include <memory>
#include <string>

#include "protocol/result.h"
#include "support/os/environment.h"
#include "workflow/expr/value.h"

namespace heddle::job {

/// What the steps of a job, or of one use of a composite action, share. A post step keeps the
/// scope that it was registered in.
struct Scope {
  std::string file;
  /// Tells this use of an action from all others in the job; empty for the job itself.
  std::string key;
  int depth = 0;
  expr::Value inputs;
  std::shared_ptr<expr::Object> steps = std::make_shared<expr::Object>();
  /// The `env` of the steps that led here.
  StringMap env;
  /// `action_path`, `action_repository` and `action_ref`.
  StringMap github;
  /// What `success()` and `failure()` look at.
  protocol::Result status = protocol::Result::success;
  /// A step's condition could not be evaluated, which ends a composite action.
  bool abandoned = false;
};

/// What one step adds to its scope.
struct StepView {
  std::shared_ptr<Scope> scope;
  /// The scope's `env` and then the step's own.
  StringMap env;
  /// Additions to the `github` context.
  StringMap github;
  /// Pre and post steps go by the job's status, wherever they were registered.
  bool follows_job_status = false;
};

}  // namespace heddle::job
