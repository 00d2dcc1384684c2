#pragma once

#include "workflow/model/workflow.h"

namespace heddle::lint {

/// Whether a job, as written, occupies a GPU: by a label that it can have, by its container's
/// devices, or because it runs on a GPU instance that another job starts. A calling job does
/// if it passes such a label as the runner.
[[nodiscard]] bool wants_gpu(const workflow::Workflow& workflow, const workflow::Job& job);

}  // namespace heddle::lint
