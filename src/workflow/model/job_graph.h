#pragma once

#include <vector>

#include "workflow/model/workflow.h"

namespace heddle::workflow {

/// Fills in each job's `needs`, and reports unknown jobs and cycles.
void link_needs(std::vector<Job>& jobs, const Reporter& reporter);

}  // namespace heddle::workflow
