#pragma once

#include "job/log/job_log.h"
#include "job/steps/action_store.h"
#include "workflow/expr/evaluate.h"

// What a step hands to the action that it uses.
namespace heddle::job {

/// Returns the step's `with`, and the action's defaults for the rest. As on GitHub, `required` is
/// not enforced and an undeclared input is passed on. With a `log`, warns of those that are
/// undeclared or deprecated.
[[nodiscard]] StringMap action_inputs(const workflow::Step& step, const ResolvedAction& resolved,
                                      const expr::Bindings& bindings, JobLog* log);

/// Returns the image, entry point and arguments of a step that uses a Docker action, with the
/// action's `env`. `entrypoint_key` is "entrypoint", or that of its pre or post stage.
[[nodiscard]] protocol::RunContainer describe_docker_action(const ResolvedAction& resolved,
                                                            const StringMap& inputs,
                                                            std::string_view entrypoint_key,
                                                            expr::Bindings bindings);

}  // namespace heddle::job
