#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "gpu/amd.h"
#include "lease/lock_folder.h"
#include "report/plan_report.h"
#include "run/commands.h"
#include "run/coordinator.h"
#include "run/exit_code.h"
#include "run/front.h"
#include "run/gpu_advice.h"
#include "run/notices.h"
#include "run/recover.h"
#include "run/selection.h"
#include "run/suggestions.h"
#include "sources/snapshot.h"

namespace heddle::run {
namespace {

using Decided = std::vector<plan::WorkflowForecast>;

int exit_code_for(std::string_view conclusion) {
  if (conclusion == "success") return kExitSuccess;
  if (conclusion == "incomplete") return kExitIncomplete;
  return conclusion == "cancelled" ? kExitCancelled : kExitFailure;
}

void explain_nothing_triggered(const Project& project, const Occasion& occasion, Decided& decided) {
  const auto paint = report::Palette::for_descriptor(STDOUT_FILENO);
  auto out = cat(paint(report::Tone::strong, "heddle:"), " this ", occasion.event.name,
                 " triggers no workflow\n");
  for (const auto& each : decided)
    out += cat("  ", printable(each.workflow->file()), ": ", each.trigger.reason, '\n');
  forecast_jobs(project, occasion, decided);
  report::print(out + report::show_suggestions(suggest_commands(project, decided), paint));
}

/// A snapshot of a large tree takes time. Only an action can check one out, and with `--bind` only
/// into a folder of its own.
bool needs_snapshot(const Decided& decided, bool bound) {
  const auto may_check_out = [&](const workflow::Node& step) {
    return step["uses"] && (!bound || step["with"]["path"]);
  };
  return std::ranges::any_of(
      with_called(triggered(decided)), [&](const workflow::Workflow* workflow) {
        return std::ranges::any_of(workflow->jobs, [&](const workflow::Job& job) {
          return std::ranges::any_of(job["steps"].items, may_check_out);
        });
      });
}

protocol::Sources fix_sources(const Project& project, const Decided& decided) {
  const auto& repository = project.repository;
  const bool all_bound = project.request.bind && project.hosts.size() == 1;
  if (!repository.status.head.empty() && !needs_snapshot(decided, all_bound))
    return sources::at_head(repository);
  return sources::take_snapshot(repository,
                                cat(cache_directory(), "/snapshots/", repository.key()));
}

StringMap worker_environment(const Project& project) {
  auto environment = inherited_environment();
  // Workers start in another folder.
  if (environment.contains("HEDDLE_LOCK_DIR"))
    environment["HEDDLE_LOCK_DIR"] = lease::lock_folder_path();
  if (environment.contains("HEDDLE_KFD_DIR")) environment["HEDDLE_KFD_DIR"] = gpu::kfd_folder();
  for (const auto& name : project.variables.secret_sources) environment.erase(name);
  for (const auto& provider : project.machine.providers) {
    for (const auto& [name, source] : provider.secrets) {
      if (source.kind == "env") environment.erase(source.argument);
    }
  }
  return environment;
}

/// Clones of one repository share their concurrency groups.
std::string groups_folder(const sources::Repository& repository) {
  const auto& facts = repository.facts;
  return cat(state_directory(), "/groups/",
             facts.name.starts_with("local/")
                 ? repository.key()
                 : folder_name_for(ascii_lower(facts.name),
                                   ascii_lower(cat(facts.server_url, '/', facts.name))));
}

int coordinate(Project& project, const Occasion& occasion, const Decided& decided,
               const protocol::Sources& sources, Front front) {
  const auto& repository = project.repository;
  store::Journal journal(cat(state_directory(), "/runs/", repository.key()));
  const auto run_id = cat(std::llround(wall_time() * 1000));
  const auto invocations =
      invoke(project, decided, occasion, sources.commit, run_id, cat(journal.run()));
  store::RunStarted started{store::kJournalFormat,
                            journal.run(),
                            repository.facts.name,
                            repository.root,
                            occasion.event.name,
                            invocations[0].github["ref"].string(),
                            sources.commit,
                            sources.commit != repository.status.head,
                            {},
                            {}};
  Strings names;
  for (const auto& invocation : invocations) {
    started.workflows.push_back(invocation.workflow->file());
    names.push_back(invocation.workflow->root["name"] ? invocation.workflow->name()
                                                      : file_name(invocation.workflow->file()));
  }
  for (const auto& entry : project.variables.secrets) started.secrets.push_back(entry.first);

  Recorder recorder(journal, project.request.quiet);
  plan::Scheduler scheduler(invocations, project.scheduler_options());
  const SpecMaker specs{project, sources, journal.folder(), front.process};
  Coordinator coordinator(scheduler, recorder, project.hosts, specs,
                          {std::move(names), worker_environment(project), groups_folder(repository),
                           std::move(front.signals)});
  recorder.record(0, std::move(started));
  for (auto& text : departures_from_the_event(project, decided, invocations[0].github))
    recorder.record(0, store::Notice{std::move(text)});
  const auto workflows = with_called(triggered(decided));
  for (auto& text : unenforced_keys(workflows)) recorder.record(0, store::Notice{std::move(text)});
  if (const auto fault = lease::lock_folder_fault(); !fault.empty())
    recorder.record(0,
                    store::Notice{cat(printable(fault), ", so this run cannot queue with others; ",
                                      lease::lock_folder_remedy())});
  coordinator.run();
  for (auto& text : advise_gpu_steps(workflows, recorder.view()))
    recorder.record(0, store::Notice{std::move(text)});
  for (auto& text : unused_skip_flags(project, workflows, recorder.view()))
    recorder.record(0, store::Notice{std::move(text)});
  recorder.finish();
  return exit_code_for(recorder.view().conclusion());
}

}  // namespace

int run_workflows(Request request) {
  auto project = Project::load(std::move(request));

  const auto occasion = Occasion::requested(project);
  auto decided = decide_triggers(project, project.workflows, occasion);
  report::print_error(project.warnings(triggered(decided)));
  // Faulty inputs show here, before anything is written.
  if (invoke(project, decided, occasion, "", "", "").empty()) {
    explain_nothing_triggered(project, occasion, decided);
    report::print(describe(recover_everything(false)));
    return kExitSuccess;
  }
  project.variables.add_configured_secrets(project.machine);
  const auto sources = fix_sources(project, decided);
  return run_behind_front([&](Front front) {
    return coordinate(project, occasion, decided, sources, std::move(front));
  });
}

}  // namespace heddle::run
