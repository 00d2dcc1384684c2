#pragma once

#include <vector>

#include "history/run_view.h"
#include "workflow/model/workflow.h"

namespace heddle::run {

/// A `gpu-steps` setting for each job that held its GPUs mostly idle. Its span has every step that
/// opened a GPU in any leg, so a job of which a leg did not succeed gets none.
[[nodiscard]] Strings advise_gpu_steps(const std::vector<const workflow::Workflow*>& workflows,
                                       const history::RunView& view);

}  // namespace heddle::run
