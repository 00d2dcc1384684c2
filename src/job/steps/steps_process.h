#pragma once

#include <string>

#include "protocol/job_spec.h"

// The half of a worker that runs the steps, inside the job's sandbox or container. It has exactly
// the job's rights, so nothing that a step leaves in its files can make it do more than the step
// could.
namespace heddle::job {

/// Talks to the job supervisor over the socket at that path, or, if it is empty, over standard
/// input and output. The job supervisor sends the job, unless it is `known`. Returns the process's
/// exit code.
int run_steps(const std::string& socket_path, const protocol::JobSpec* known = nullptr);

}  // namespace heddle::job
