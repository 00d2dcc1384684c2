#pragma once

#include <vector>

#include "history/digest.h"

namespace heddle::history {

/// Removes from `past` the failures and regressions of commits that have left the base branch,
/// through an amend, a rebase or a reset. Otherwise rewriting a bad commit would make its findings
/// known, and count as the branch accepting its slowdown. What passed stays a baseline. It starts
/// git only if `past` has such a job, and keeps the jobs of which git cannot tell.
void drop_rewritten_failures(std::vector<JobDigest>& past, const store::RunStarted& run);

}  // namespace heddle::history
