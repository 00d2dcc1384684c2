#pragma once

#include "job/log/job_log.h"
#include "job/steps/action_store.h"
#include "workflow/expr/evaluate.h"

namespace heddle::job {

/// The step's `with`, and the action's defaults for the rest. As on GitHub, `required` is not
/// enforced and an undeclared input is passed on. With a `log`, warns of those that are
/// undeclared or deprecated.
[[nodiscard]] StringMap action_inputs(const workflow::Step& step, const ResolvedAction& resolved,
                                      const expr::Bindings& bindings, JobLog* log);

}  // namespace heddle::job
