#pragma once

#include <vector>

#include "output/terminal/plan_report.h"
#include "run/setup/project.h"

namespace heddle::run {

/// Suggests commands that would run the GPU jobs which `forecast` leaves out, and also the other
/// workflows if `forecast` triggers none. Each command is checked by planning it.
[[nodiscard]] std::vector<output::Suggestion> suggest_commands(
    const Project& project, const std::vector<plan::WorkflowForecast>& forecast);

}  // namespace heddle::run
