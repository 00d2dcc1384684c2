#pragma once

#include <vector>

#include "output/terminal/plan_report.h"
#include "run/setup/project.h"

namespace heddle::run {

/// Commands that would run the GPU jobs which `forecast` leaves out; if it triggers nothing, also
/// the other workflows. Each is found by planning it, so it does what it says.
[[nodiscard]] std::vector<output::Suggestion> suggest_commands(
    const Project& project, const std::vector<plan::WorkflowForecast>& forecast);

}  // namespace heddle::run
