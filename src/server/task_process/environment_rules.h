#pragma once

#include "config/serve_settings.h"
#include "protocol/job_policy.h"
#include "run/setup/environments.h"
#include "workflow/model/workflow.h"

namespace heddle::server {

/// Decides each environment's access and secrets for a run of `workflows` on `ref`, which is a full
/// name. No environment is open to an untrusted run, and such a run gets no secret. Only the
/// secrets of environments that a job could name are read, and an unreadable secret refuses just
/// its environment.
[[nodiscard]] run::Environments decide_environments(
    const config::ServedRepository& repository, const std::string& ref,
    const protocol::JobPolicy& policy, const std::vector<workflow::WorkflowPtr>& workflows);

}  // namespace heddle::server
