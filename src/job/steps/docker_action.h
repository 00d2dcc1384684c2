#pragma once

#include <string_view>

#include "job/steps/action_store.h"
#include "protocol/supervisor_requests.h"
#include "workflow/expr/evaluate.h"

namespace heddle::job {

/// The image, entry point and arguments of a step that uses a Docker action, with the action's own
/// `env`. `entrypoint_key` is "entrypoint", or that of its pre or post stage.
[[nodiscard]] protocol::RunContainer describe_docker_action(const ResolvedAction& resolved,
                                                            const StringMap& inputs,
                                                            std::string_view entrypoint_key,
                                                            expr::Bindings bindings);

}  // namespace heddle::job
