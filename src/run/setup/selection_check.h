#pragma once

#include <vector>

#include "history/run_view.h"
#include "run/setup/run_request.h"
#include "workflow/plan/scheduler.h"

// Checks whether what `-j` and `--matrix` name exists, and whether it has run.
namespace heddle::run {

/// Throws `InvalidInput` for a `--matrix` value that fits no leg of the jobs that `request` selects
/// in those workflows. What a computed matrix holds is not known yet.
void check_matrix_flags(const RunRequest& request,
                        const std::vector<workflow::WorkflowPtr>& workflows);

/// Returns what `-j` and `--matrix` asked for and did not get. The run's jobs must all have ended.
[[nodiscard]] std::vector<history::RequestUnmet> unmet_requests(const RunRequest& request,
                                                                const history::RunView& view,
                                                                const plan::Scheduler& scheduler);

}  // namespace heddle::run
