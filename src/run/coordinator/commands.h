#pragma once

#include "run/setup/run_request.h"

// Each returns its exit code, or throws `InvalidInput`.

namespace heddle::run {

struct RunChoice;

int run_workflows(RunRequest request);
/// `renewed` has the flags that are given now; the rest is as in that run.
int resume(const RunChoice& which, const RunRequest& renewed);

}  // namespace heddle::run
