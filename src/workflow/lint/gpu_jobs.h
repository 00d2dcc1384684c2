#pragma once

#include "workflow/model/workflow.h"

namespace heddle::lint {

/// Whether a job, as written, occupies a GPU: through a `runs-on` label that it can have, through
/// its container's devices, or because it runs on a GPU instance that another job starts. A job
/// that calls a workflow counts if it passes a GPU label for the called jobs' `runs-on`.
[[nodiscard]] bool wants_gpu(const workflow::Workflow& workflow, const workflow::Job& job);

}  // namespace heddle::lint
