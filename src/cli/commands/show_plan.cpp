#include <unistd.h>

#include "output/terminal/folding.h"
#include "output/terminal/job_list.h"
#include "output/terminal/plan_report.h"
#include "run/advice/suggestions.h"
#include "run/coordinator/commands.h"
#include "run/setup/exit_code.h"
#include "run/setup/selection.h"

namespace heddle::run {

int show_plan(RunRequest request, PlanFormat format) {
  const auto project = Project::load(std::move(request));

  const auto trigger = TriggerEvent::requested(project);
  const auto& facts = project.repository.facts;
  output::PlanReport plan{trigger.event.name,
                          plan::make_event(trigger.event, facts, facts.head).ref,
                          decide_triggers(project.repository, project.files.workflows, trigger),
                          {}};
  output::print_error(project.files.warnings(triggered(plan.workflows)));
  if (!project.code.notice().empty())
    output::print_error(cat("heddle: ", project.code.notice(), '\n'));
  forecast_jobs(project, trigger, plan.workflows);
  if (format == PlanFormat::mermaid) {
    output::print(plan.mermaid());
    return kExitSuccess;
  }
  plan.suggestions = suggest_commands(project, plan.workflows);
  if (format == PlanFormat::json) {
    output::print(plan.json());
  } else {
    output::print_folded(plan.text(output::Palette::for_descriptor(STDOUT_FILENO)));
  }
  return kExitSuccess;
}

int list_jobs(RunRequest request, bool json) {
  auto project = Project::load(std::move(request));
  if (const auto& asked = project.request; asked.event_named) {
    const auto event = plan::make_event(asked.event, project.repository.facts, "");
    std::erase_if(project.files.workflows,
                  [&](const auto& workflow) { return !has(workflow->events(), event.name); });
  }
  output::print(output::list_jobs(project.files.workflows, json));
  return kExitSuccess;
}

}  // namespace heddle::run
