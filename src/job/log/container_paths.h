#pragma once

#include <string>

#include "protocol/errands.h"

// Translates paths between a job and the container of one of its Docker actions.
namespace heddle::worker {

/// Adds the step's variables, with the job's folders as the action's container has them.
void add_environment(protocol::RunContainer& action, const StringMap& environment,
                     const protocol::Scene& scene);

/// Where the job has what an action's container calls `path`; any other path as it is.
[[nodiscard]] std::string path_outside_action(const std::string& path,
                                              const protocol::Scene& scene);

}  // namespace heddle::worker
