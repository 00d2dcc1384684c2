#pragma once

#include <string_view>

#include "expr/evaluate.h"
#include "protocol/errands.h"
#include "worker/action_store.h"

namespace heddle::worker {

/// The image, entry point and arguments of a step that uses a Docker action, with the action's own
/// `env`. `entrypoint_key` is "entrypoint", or that of its pre or post stage.
[[nodiscard]] protocol::RunContainer describe_docker_action(const ResolvedAction& resolved,
                                                            const StringMap& inputs,
                                                            std::string_view entrypoint_key,
                                                            expr::Bindings bindings);

/// Adds the step's variables, with the job's folders as the action's container has them.
void add_environment(protocol::RunContainer& action, const StringMap& environment,
                     const protocol::Scene& scene);

/// Where the job has what an action's container calls `path`; any other path as it is.
[[nodiscard]] std::string path_outside_action(const std::string& path,
                                              const protocol::Scene& scene);

}  // namespace heddle::worker
