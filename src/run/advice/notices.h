#pragma once

#include <vector>

#include "history/run_view.h"
#include "run/setup/project.h"
#include "workflow/plan/forecast.h"

namespace heddle::run {

/// Names the keys of these workflows that have no effect here.
[[nodiscard]] Strings unenforced_keys(const std::vector<const workflow::Workflow*>& workflows);

/// Says where the run cannot follow its event: a path filter that could not be applied, or a
/// payload about other code than the working tree.
[[nodiscard]] Strings departures_from_the_event(const Project& project,
                                                const std::vector<plan::WorkflowForecast>& decided,
                                                const expr::Value& github);

/// Names each `--skip-step` that the finished run had no use for: a likely typo.
[[nodiscard]] Strings unused_skip_flags(const Strings& skip_flags,
                                        const std::vector<const workflow::Workflow*>& workflows,
                                        const history::RunView& view);

/// About `.env`, and about exported credentials that these workflows seem to want.
[[nodiscard]] Strings withheld_variables(const Project& project,
                                         const std::vector<const workflow::Workflow*>& workflows);

}  // namespace heddle::run
