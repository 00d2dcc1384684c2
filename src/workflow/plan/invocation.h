#pragma once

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
  /// For each of the workflow's jobs, whether it is selected. An empty list selects all.
  std::vector<bool> selected;
};

/// What the contexts need to know about the run. In a plan the numbers are unknown.
struct RunFacts {
  expr::Value id;
  expr::Value number;
  expr::Value vars;
  /// The inputs from `--input` and from the input file.
  StringMap inputs;
};

/// Returns the part of the `github` context that is the same for every workflow and run.
[[nodiscard]] expr::Object github_context(const Event& event, const RepositoryFacts& repository);

/// Builds an invocation, and converts its inputs to their declared types. Throws `InvalidInput` for
/// an input that is missing or has an invalid value.
[[nodiscard]] Invocation make_invocation(workflow::WorkflowPtr workflow, const Event& event,
                                         const RepositoryFacts& repository, const RunFacts& run);

/// Selects the jobs whose id is in `ids`, and all the jobs that they need. Returns an empty list if
/// the workflow has none of those ids.
[[nodiscard]] std::vector<bool> select_jobs(const workflow::Workflow& workflow, const Strings& ids);

}  // namespace heddle::plan
