#pragma once

#include <string>
#include <vector>

#include "support/os/environment.h"
#include "workflow/model/workflow.h"
#include "workflow/plan/event.h"

namespace heddle::plan {

/// One triggered workflow, and the contexts that all its jobs share.
struct Invocation {
  workflow::WorkflowPtr workflow;
  expr::Value github;
  expr::Value inputs;
  /// By position in the workflow's jobs; empty means all.
  std::vector<bool> selected;
};

/// What the contexts need to know about the run. In a plan the numbers are unknown.
struct RunFacts {
  expr::Value id;
  expr::Value number;
  expr::Value vars;
  /// From `--input` and its file.
  StringMap inputs;
};

/// The part of the `github` context that is the same for every workflow and run.
[[nodiscard]] expr::Object github_context(const Event& event, const RepositoryFacts& repository);

/// Gives the inputs of a dispatch their types. Throws `InvalidInput` for one that is missing or
/// has a value that it cannot take.
[[nodiscard]] Invocation make_invocation(workflow::WorkflowPtr workflow, const Event& event,
                                         const RepositoryFacts& repository, const RunFacts& run);

/// The jobs called one of `ids`, and all that they need. Empty if the workflow has none of them.
[[nodiscard]] std::vector<bool> select_jobs(const workflow::Workflow& workflow, const Strings& ids);

}  // namespace heddle::plan
