#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "gpu/lease/lock_folder.h"
#include "output/terminal/folding.h"
#include "output/terminal/plan_report.h"
#include "protocol/secret_references.h"
#include "run/advice/gpu_advice.h"
#include "run/advice/notices.h"
#include "run/advice/suggestions.h"
#include "run/coordinator/commands.h"
#include "run/coordinator/coordinator.h"
#include "run/coordinator/launch.h"
#include "run/coordinator/launcher.h"
#include "run/recovery/recover.h"
#include "run/setup/exit_code.h"
#include "run/setup/named_work.h"
#include "run/setup/past_runs.h"
#include "run/setup/selection.h"
#include "run/setup/stored_request.h"
#include "run/sources/git.h"
#include "support/base/timestamp.h"
#include "support/os/credentials.h"
#include "support/os/files.h"

namespace heddle::run {
namespace {

using Decided = std::vector<plan::WorkflowForecast>;

int exit_code_for(std::string_view conclusion) {
  if (conclusion == "success") return kExitSuccess;
  if (conclusion == "incomplete") return kExitIncomplete;
  return conclusion == "cancelled" ? kExitCancelled : kExitFailure;
}

void explain_nothing_triggered(const Project& project, const TriggerEvent& trigger,
                               Decided& decided) {
  const auto paint = output::Palette::for_descriptor(STDOUT_FILENO);
  auto out = cat(paint(output::Tone::strong, "heddle:"), " this ", trigger.event.name,
                 " triggers no workflow\n");
  for (const auto& each : decided)
    out += cat("  ", printable(each.workflow->file()), ": ", each.trigger.reason, '\n');
  forecast_jobs(project, trigger, decided);
  output::print_folded(out + output::show_suggestions(suggest_commands(project, decided), paint));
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
  const bool all_bound = project.request.bind && project.hosts.size() == 1;
  return project.code.fix(project.repository, needs_snapshot(decided, all_bound));
}

/// Clones of one repository share their concurrency groups. A person's run cancels none of the
/// server's, and a fork's pull request none but its own.
std::string groups_folder(const Launch& order, const std::string& ref) {
  const auto& repository = order.project.repository;
  const auto& facts = repository.facts;
  if (order.server_hooks != nullptr)
    return cat(state_directory(), "/groups/",
               folder_name_for(
                   "served", cat(repository.key(), order.project.isolation.untrusted ? ref : "")));
  return cat(state_directory(), "/groups/",
             facts.name.starts_with("local/")
                 ? repository.key()
                 : folder_name_for(ascii_lower(facts.name),
                                   ascii_lower(cat(facts.server_url, '/', facts.name))));
}

/// The branch whose history a run's results are held against.
std::string base_of(const Project& project, const expr::Value& github) {
  const auto& facts = project.repository.facts;
  const auto& event = github["event"];
  for (const auto& name :
       {github["base_ref"].string(), event["merge_group"]["base_ref"].string(),
        std::string(without_prefix(project.request.event.base, project.request.remote + '/')),
        event["repository"]["default_branch"].string()}) {
    if (!name.empty()) return "refs/heads/" + plan::short_ref(name);
  }
  return "refs/heads/" + facts.default_branch;
}

/// A schedule runs as the default branch, whatever is checked out.
bool is_off_branch(const Project& project, const std::string& ref) {
  const auto& repository = project.repository;
  const auto& event = project.request.event;
  const auto& head = repository.status.head;
  if (head.empty() || !ref.starts_with("refs/heads/") || !event.ref.empty() ||
      ref == "refs/heads/" + repository.status.branch || event.payload["after"].string() == head)
    return false;
  const auto latest = repository.find_base(ref);
  return !latest.empty() && latest != head && sources::Git(repository.root).commit_of(ref) != head;
}

/// A resumed run keeps the numbers that its jobs may have put into names and keys.
history::RunStarted identify(int run, const Resumption* resumption) {
  if (resumption == nullptr)
    return {.run = run, .id = cat(std::llround(wall_time() * 1000)), .number = run};
  const auto& earlier = resumption->earlier();
  return {.run = run,
          .id = earlier.id,
          .number = earlier.number,
          .attempt = earlier.attempt + 1,
          .resumes = earlier.run};
}

void describe_run(history::RunStarted& run, const Project& project,
                  const std::vector<plan::Invocation>& invocations) {
  const auto& repository = project.repository;
  const auto& github = invocations[0].github;
  run.repository = repository.facts.name;
  run.root = repository.root;
  run.event = github["event_name"].string();
  run.ref = github["ref"].string();
  const auto& merged_head = repository.facts.merged_head;
  run.uncommitted = (merged_head.empty() ? run.commit : merged_head) != repository.status.head ||
                    run.commit_lacks_changes;
  if (run.commit != repository.status.head) run.head = repository.status.head;
  run.off_branch = is_off_branch(project, run.ref);
  for (const auto& invocation : invocations) run.workflows.push_back(invocation.workflow->file());
  for (const auto& entry : project.variables.secrets) run.secrets.push_back(entry.first);
  run.base = base_of(project, github);
  run.subject =
      protocol::refer_to_secrets(first_line(repository.facts.message), project.variables.secrets);
  run.commit_time = parse_timestamp(repository.facts.timestamp);
  for (const auto& invocation : invocations) {
    for (const auto& [name, value] : invocation.inputs.object()) {
      const auto text = protocol::refer_to_secrets(value.to_string(), project.variables.secrets);
      run.inputs[name] = looks_like_credential(name, text) ? "***" : text;
    }
  }
}

std::vector<output::LiveView::Upcoming> upcoming_jobs(
    const std::vector<plan::Invocation>& invocations) {
  const auto names = workflow_names(invocations);
  std::vector<output::LiveView::Upcoming> upcoming;
  for (std::size_t at = 0; at < invocations.size(); ++at) {
    const auto& jobs = invocations[at].workflow->jobs;
    const auto& selected = invocations[at].selected;
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      if (!selected.empty() && !selected[job]) continue;
      upcoming.push_back({names[at], jobs[job].id});
      for (const auto need : jobs[job].needs) upcoming.back().needs.push_back(jobs[need].id);
    }
  }
  return upcoming;
}

int coordinate(const Launch& order, const protocol::Sources& sources, Launcher launcher) {
  const auto& [project, trigger, decided, resumption, server_hooks] = order;
  history::Journal journal(runs_folder(project.repository));
  if (server_hooks != nullptr) server_hooks->on_numbered(journal.run(), journal.folder());
  auto started = identify(journal.run(), resumption);
  started.commit = sources.commit;
  const auto& repository = project.repository;
  started.commit_lacks_changes =
      repository.is_git && !repository.is_clean() && sources.extra_objects.empty();
  const auto invocations = invoke_as(started, project, decided, trigger);
  describe_run(started, project, invocations);
  if (server_hooks == nullptr) started.request = store_request(project);

  Recorder recorder(journal, STDOUT_FILENO, project.request.quiet);
  recorder.go_live(upcoming_jobs(invocations));
  plan::Scheduler scheduler(invocations, project.scheduler_options());
  const SpecMaker specs{project, sources, journal.folder(), launcher.process};
  if (resumption != nullptr) resumption->reserve_artifact_ids(specs, invocations.size());
  Coordinator coordinator(scheduler, recorder, project.hosts, specs,
                          {workflow_names(invocations), project.worker_environment(),
                           groups_folder(order, started.ref), std::move(launcher.signals),
                           resumption, server_hooks != nullptr && server_hooks->is_outdated});

  recorder.record(0, std::move(started));
  recorder.flush();
  for (auto& text : server_hooks == nullptr
                        ? departures_from_the_event(project, decided, invocations[0].github)
                        : Strings())
    recorder.record(0, history::Notice{std::move(text)});
  if (project.isolation.untrusted)
    recorder.record(
        0, history::Notice{"this run is untrusted: its jobs are confined, and get no secrets"});
  const auto workflows = with_called(triggered(decided));
  for (auto& text : server_hooks == nullptr ? withheld_variables(project, workflows) : Strings())
    recorder.record(0, history::Notice{std::move(text)});
  for (auto& text : unenforced_keys(workflows))
    recorder.record(0, history::Notice{std::move(text)});
  if (const auto fault = lease::lock_folder_fault(); !fault.empty())
    recorder.record(
        0, history::Notice{cat(printable(fault), ", so this run cannot queue with others; ",
                               lease::lock_folder_remedy())});
  coordinator.run(server_hooks == nullptr ? nullptr : server_hooks->on_begun);
  for (auto& text : advise_gpu_steps(workflows, recorder.view()))
    recorder.record(0, history::Notice{std::move(text)});
  for (auto& text : unused_skip_flags(project, workflows, recorder.view()))
    recorder.record(0, history::Notice{std::move(text)});
  // The server's `jobs` setting narrows its runs, and asks for nothing.
  for (auto& unmet : server_hooks == nullptr
                         ? unmet_requests(project.request, recorder.view(), scheduler)
                         : std::vector<history::RequestUnmet>())
    recorder.record(0, std::move(unmet));
  recorder.finish();
  return exit_code_for(recorder.view().conclusion());
}

/// Whether a job's definition can differ from what it was in that run.
bool tree_has_changed(const history::RunStarted& earlier, const std::string& root) {
  if (earlier.request.is_null()) return false;  // the server's runs have no working tree
  const auto repository = sources::Repository::inspect(root, {});
  return earlier.uncommitted || !repository.is_clean() ||
         repository.status.head != earlier.base_commit();
}

}  // namespace

int launch(const Launch& order, const protocol::Sources& sources) {
  order.project.local_host.make_room_to_write(state_directory());
  return run_under_launcher(
      [&](Launcher launcher) { return coordinate(order, sources, std::move(launcher)); });
}

int run_workflows(RunRequest request) {
  auto project = Project::load(std::move(request));

  const auto trigger = TriggerEvent::requested(project);
  auto decided = decide_triggers(project, project.workflows, trigger);
  output::print_error(project.warnings(triggered(decided)));
  // Faulty inputs show here, before anything is written.
  if (invoke(project, decided, trigger, "", "", "").empty()) {
    explain_nothing_triggered(project, trigger, decided);
    output::print(describe(recover_everything(false)));
    const bool names_work = !project.request.jobs.empty() || !project.request.matrix.empty();
    return names_work ? kExitIncomplete : kExitSuccess;
  }
  project.variables.add_configured_secrets(project.machine);
  return launch({project, trigger, decided}, fix_sources(project, decided));
}

int resume(const RunChoice& which, const RunRequest& renewed) {
  const auto past = PastRuns::in(which.directory);
  const int number = past.find(which.run);
  auto earlier = past.load(number);
  if (earlier.conclusion() == "running")
    throw InvalidInput(cat("run ", number, " is still running; wait for it, or cancel it"));
  if (std::ranges::all_of(
          earlier.jobs,
          [](const auto& job) { return among(job.second.status(), "success skipped"); }) &&
      earlier.conclusion() == "success" && !tree_has_changed(earlier.started, past.root)) {
    output::print(cat("Run ", number, " has succeeded, so there is nothing to resume.\n"));
    return kExitSuccess;
  }
  auto [project, trigger, decided] = Rerun::of(earlier.started, renewed);
  output::print_error(project.warnings(triggered(decided)));
  static_cast<void>(invoke_as(earlier.started, project, decided, trigger));
  Resumption resumption(std::move(earlier), past.folder_of(number));
  return launch({project, trigger, decided, &resumption}, fix_sources(project, decided));
}

}  // namespace heddle::run
