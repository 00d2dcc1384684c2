#pragma once

#include <string>
#include <vector>

#include "workflow/model/workflow.h"

namespace heddle::output {

/// The jobs of `workflows` as written, one row each: a table, or JSON.
[[nodiscard]] std::string list_jobs(const std::vector<workflow::WorkflowPtr>& workflows, bool json);

}  // namespace heddle::output
