#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/commands/run.h"
#include "output/terminal/folding.h"
#include "output/terminal/job_list.h"
#include "output/terminal/plan_report.h"
#include "run/advice/suggestions.h"
#include "run/setup/exit_code.h"
#include "run/setup/selection.h"
#include "support/base/error.h"

namespace heddle::cli {
namespace {

int list_jobs(run::RunRequest request, bool json) {
  auto project = run::Project::load(std::move(request));
  if (const auto& asked = project.request; asked.event_named) {
    const auto event = plan::make_event(asked.event, project.repository.facts, "");
    std::erase_if(project.files.workflows,
                  [&](const auto& workflow) { return !has(workflow->events(), event.name); });
  }
  output::print(output::list_jobs(project.files.workflows, json));
  return run::kExitSuccess;
}

}  // namespace

int show_plan(RunFlags flags) {
  if (flags.list) return list_jobs(std::move(flags.request), flags.json);
  if (flags.json && flags.mermaid) throw InvalidInput("choose one of --json and --mermaid");
  const auto project = run::Project::load(std::move(flags.request));

  const auto trigger = run::TriggerEvent::requested(project);
  const auto& facts = project.repository.facts;
  output::PlanReport plan{
      trigger.event.name,
      plan::make_event(trigger.event, facts, facts.head).ref,
      run::decide_triggers(project.repository, project.files.workflows, trigger),
      {}};
  output::print_error(project.files.warnings(run::triggered(plan.workflows)));
  if (!project.code.notice().empty())
    output::print_error(cat("heddle: ", project.code.notice(), '\n'));
  run::forecast_jobs(project, trigger, plan.workflows);
  if (flags.mermaid) {
    output::print(plan.mermaid());
    return run::kExitSuccess;
  }
  plan.suggestions = run::suggest_commands(project, plan.workflows);
  if (flags.json) {
    output::print(plan.json());
  } else {
    output::print_folded(plan.text(output::Palette::for_descriptor(STDOUT_FILENO)));
  }
  return run::kExitSuccess;
}

int plan_command(Strings arguments) {
  return show_plan(parse_run_flags(
      "plan", "Shows what heddle run would do, and why. Starts nothing.", std::move(arguments)));
}

}  // namespace heddle::cli
