#include <unistd.h>

#include "output/terminal/folding.h"
#include "output/terminal/plan_report.h"
#include "run/advice/suggestions.h"
#include "run/coordinator/commands.h"
#include "run/coordinator/launch.h"
#include "run/recovery/recover.h"
#include "run/setup/exit_code.h"

namespace heddle::run {
namespace {

void explain_nothing_triggered(const Project& project, const TriggerEvent& trigger,
                               std::vector<plan::WorkflowForecast>& decided) {
  const auto paint = output::Palette::for_descriptor(STDOUT_FILENO);
  auto out = cat(paint(output::Tone::strong, "heddle:"), " this ", trigger.event.name,
                 " triggers no workflow\n");
  for (const auto& each : decided)
    out += cat("  ", printable(each.workflow->file()), ": ", each.trigger.reason, '\n');
  forecast_jobs(project, trigger, decided);
  output::print_folded(out + output::show_suggestions(suggest_commands(project, decided), paint));
}

}  // namespace

int run_workflows(RunRequest request) {
  auto project = Project::load(std::move(request));

  const auto trigger = TriggerEvent::requested(project);
  auto decided = decide_triggers(project.repository, project.files.workflows, trigger);
  output::print_error(project.files.warnings(triggered(decided)));
  // Faulty inputs show here, before anything is written.
  if (invoke(project, decided, trigger, "", "", "").empty()) {
    explain_nothing_triggered(project, trigger, decided);
    output::print(describe(recover_everything(false)));
    const bool names_work = !project.request.jobs.empty() || !project.request.matrix.empty();
    return names_work ? kExitIncomplete : kExitSuccess;
  }
  project.variables.add_configured_secrets(project.machine);
  return launch({project, trigger, decided}, pin_sources(project, decided));
}

}  // namespace heddle::run
