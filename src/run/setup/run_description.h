#pragma once

#include <vector>

#include "history/records.h"
#include "protocol/job_spec.h"
#include "run/setup/run_request.h"
#include "run/sources/repository.h"
#include "workflow/plan/invocation.h"

// Fills in `RunStarted`, the first record of a run's journal.
namespace heddle::run {

/// Gives the run its numbers and its commit. `resumed` is null unless the run resumes another,
/// whose id and number it then keeps, since jobs may have put them into names and keys.
[[nodiscard]] history::RunStarted identify_run(int run, const history::RunStarted* resumed,
                                               const sources::Repository& repository,
                                               const protocol::Sources& sources);

/// Adds what the run is about. The values of `secrets` are kept out of the record.
void describe_run(history::RunStarted& run, const sources::Repository& repository,
                  const RunRequest& request, const StringMap& secrets,
                  const std::vector<plan::Invocation>& invocations);

}  // namespace heddle::run
