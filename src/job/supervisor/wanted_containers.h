#pragma once

#include "job/isolation/interface/container_spec.h"
#include "protocol/job_spec.h"
#include "protocol/supervisor_requests.h"

namespace heddle::job {

/// Returns whether `read_containers` can find any.
[[nodiscard]] bool may_have_containers(const protocol::JobSpec& spec);

/// Evaluates the job's `container` and `services`. As on GitHub, a container whose image comes to
/// nothing is left out. Throws `Error`.
[[nodiscard]] isolation::WantedContainers read_containers(
    const protocol::JobSpec& spec, const protocol::StepEnvironment& on_the_host);

}  // namespace heddle::job
