#pragma once

#include "job/actions/common/builtin.h"

namespace heddle::actions {

/// `pull_request_target` and `workflow_run` have the repository's secrets. So, as
/// `actions/checkout` does, this throws `Error` if the step names the code of a fork's pull request
/// under one of them, unless `allow-unsafe-pr-checkout` is true.
void refuse_fork_in_trusted_event(const Invocation& step);

}  // namespace heddle::actions
