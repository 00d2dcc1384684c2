#pragma once

#include <string>

// The half of a worker that runs the steps, inside the job's sandbox or container. It has exactly
// the job's rights, so nothing that a step leaves in its files can make it do more than the step
// could.
namespace heddle::job {

/// Talks to the job supervisor over the socket at that path, or, if it is empty, over standard
/// input and output. Returns the process's exit code.
int run_steps(const std::string& socket_path);

}  // namespace heddle::job
