#pragma once

#include <vector>

#include "plan/invocation.h"
#include "report/run_view.h"
#include "run/project.h"

namespace heddle::run {

/// Names the keys of these workflows, and of those that they call, that have no effect here.
[[nodiscard]] Strings unenforced_keys(const std::vector<plan::Invocation>& invocations);

/// Names each `--skip-step` and `--matrix` that the finished run had no use for: a likely typo.
[[nodiscard]] Strings unused_flags(const Project& project,
                                   const std::vector<plan::Invocation>& invocations,
                                   const report::RunView& view);

}  // namespace heddle::run
