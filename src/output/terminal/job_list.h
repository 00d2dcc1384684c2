#pragma once

#include <string>
#include <vector>

#include "workflow/model/workflow.h"

namespace heddle::output {

/// Lists the jobs of `workflows` as they are written, as a table or as JSON.
[[nodiscard]] std::string list_jobs(const std::vector<workflow::WorkflowPtr>& workflows, bool json);

}  // namespace heddle::output
