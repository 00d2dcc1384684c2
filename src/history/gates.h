#pragma once

#include "history/job_results.h"

namespace heddle::history {

/// Adds to `judged` why the values of `fail-on` fail a job with these results, and a note for each
/// that had nothing to look at.
void apply_gates(const JobResults& results, const Strings& fail_on, JobJudged& judged);

}  // namespace heddle::history
