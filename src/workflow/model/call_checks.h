#pragma once

#include "workflow/model/workflow.h"

namespace heddle::workflow {

/// Checks each job of `workflow` that calls another against what that one declares: inputs,
/// secrets, permissions and the depth of calls.
void check_calls(const Workflow& workflow, const Reporter& reporter);

}  // namespace heddle::workflow
