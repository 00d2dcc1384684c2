#pragma once

#include <string>

#include "protocol/supervisor_requests.h"

// Translates paths between a job and the container of one of its Docker actions.
namespace heddle::job {

/// Adds the step's variables, with the job's folders as the action's container has them.
void add_environment(protocol::RunContainer& action, const StringMap& environment,
                     const protocol::StepEnvironment& step_environment);

/// Returns where the job has what an action's container calls `path`, or any other path as it is.
[[nodiscard]] std::string path_outside_action(const std::string& path,
                                              const protocol::StepEnvironment& step_environment);

}  // namespace heddle::job
