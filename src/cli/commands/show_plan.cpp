#include <unistd.h>

#include "output/terminal/folding.h"
#include "output/terminal/job_list.h"
#include "output/terminal/plan_report.h"
#include "run/advice/suggestions.h"
#include "run/coordinator/commands.h"
#include "run/setup/exit_code.h"
#include "run/setup/selection.h"

namespace heddle::run {

int show_plan(Request request, PlanFormat format) {
  const auto project = Project::load(std::move(request));

  const auto occasion = Occasion::requested(project);
  const auto& facts = project.repository.facts;
  report::PlanReport plan{occasion.event.name,
                          plan::make_event(occasion.event, facts, facts.head).ref,
                          decide_triggers(project, project.workflows, occasion),
                          {}};
  report::print_error(project.warnings(triggered(plan.workflows)));
  if (!project.code.notice().empty())
    report::print_error(cat("heddle: ", project.code.notice(), '\n'));
  forecast_jobs(project, occasion, plan.workflows);
  if (format == PlanFormat::mermaid) {
    report::print(plan.mermaid());
    return kExitSuccess;
  }
  plan.suggestions = suggest_commands(project, plan.workflows);
  if (format == PlanFormat::json) {
    report::print(plan.json());
  } else {
    report::print_folded(plan.text(report::Palette::for_descriptor(STDOUT_FILENO)));
  }
  return kExitSuccess;
}

int list_jobs(Request request, bool json) {
  auto project = Project::load(std::move(request));
  if (const auto& asked = project.request; asked.event_named) {
    const auto event = plan::make_event(asked.event, project.repository.facts, "");
    std::erase_if(project.workflows,
                  [&](const auto& workflow) { return !has(workflow->events(), event.name); });
  }
  report::print(report::list_jobs(project.workflows, json));
  return kExitSuccess;
}

}  // namespace heddle::run
