#include "run/setup/project.h"

#include <algorithm>

#include "gpu/devices/amd.h"
#include "gpu/lease/lock_folder.h"
#include "output/terminal/terminal.h"
#include "run/setup/flag_values.h"
#include "run/setup/invalid_files.h"
#include "run/setup/machine.h"
#include "run/setup/named_work.h"
#include "run/setup/repository_checks.h"
#include "support/base/clock.h"
#include "support/git/action_cache.h"
#include "support/git/anonymous_git.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"
#include "workflow/lint/silencing.h"
#include "workflow/model/library.h"

namespace heddle::run {
namespace {

Strings find_workflow_files(const RunRequest& request, const TestedCode& code) {
  const auto& root = code.files_root();
  Strings files;
  for (const auto& given :
       request.workflows.empty() ? Strings{root + "/.github/workflows"} : request.workflows) {
    const auto path = code.locate(resolve_path(current_directory(), given));
    if (!exists(path) && !request.workflows.empty()) {
      const auto hint = suggest(file_name(path), list_directory(root + "/.github/workflows"),
                                ".github/workflows has");
      throw InvalidInput(
          cat("-W ", quote(given), ": no such file or folder", hint.empty() ? "" : "; ", hint));
    }
    const auto found = exists(path) ? workflow::workflow_files(path) : Strings();
    if (found.empty())
      throw InvalidInput(cat("there is no workflow (*.yml, *.yaml) in ", path,
                             "; change folder with -C, or name a file with -W"));
    for (const auto& file : found) {
      if (!has(files, file)) files.push_back(file);
    }
  }
  return files;
}

void keep_workflows_with_jobs(std::vector<workflow::WorkflowPtr>& workflows,
                              const Strings& wanted) {
  if (wanted.empty()) return;
  Strings ids;
  for (const auto& workflow : workflows) {
    for (const auto& job : workflow->jobs) ids.push_back(job.id);
  }
  for (const auto& id : wanted) {
    if (!has_ignoring_case(ids, id))
      throw InvalidInput(
          cat("-j: no workflow has a job ", quote(id), "; ", suggest(id, ids, "the jobs")));
  }
  std::erase_if(workflows,
                [&](const auto& workflow) { return plan::select_jobs(*workflow, wanted).empty(); });
}

/// A file's time can lag the clock by this much.
constexpr double kClockTick = 0.02;

/// Downloads the workflows that are called, and then checks the gates. Those that the event cannot
/// trigger need no network, unless a gate fits none of the others.
void complete_workflows(Project& project, const RunRequest& request, const std::string& root) {
  const git::ActionCache cache(
      project.downloads, lookup(project.variables.secrets, "GITHUB_TOKEN"),
      request.untrusted ? git::without_credentials(run_plainly) : run_plainly,
      [](const std::string& warning) { output::print_error(cat("heddle: ", warning, '\n')); });
  workflow::Library library(root, root, project.local_repositories, project.diagnostics);
  library.follows_links = !request.untrusted;
  library.download = [&](const workflow::Reference& uses) {
    return cache.fetch(uses.repository, uses.ref);
  };
  const auto has_open_call = [](const workflow::Workflow* workflow) {
    return std::ranges::any_of(workflow->jobs, [](const workflow::Job& job) {
      return job.uses && job.uses->kind == workflow::Reference::Kind::repository && !job.called;
    });
  };
  for (auto& workflow : project.workflows) {
    const bool named = !request.jobs.empty() && !plan::select_jobs(*workflow, request.jobs).empty();
    if ((named || has(workflow->events(), request.event.name)) &&
        std::ranges::any_of(workflow::with_called({workflow}), has_open_call))
      workflow = library.load(resolve_path(root, workflow->file()));
  }

  // The faults of a workflow that is not to run stop nothing.
  workflow::Diagnostics of_others;
  workflow::Library others(root, root, project.local_repositories, of_others);
  others.follows_links = library.follows_links;
  others.download = library.download;
  check_gates(project.settings, root, project.workflows, others, project.diagnostics);
}

/// Where every secret of the settings comes from: those for jobs, the providers' and the server's.
std::vector<config::SecretSource> secret_sources(const config::MachineSettings& machine) {
  auto sources = machine.serve.all_secrets();
  for (const auto& [name, source] : machine.secrets) sources.push_back(source);
  for (const auto& provider : machine.providers) {
    for (const auto& [name, source] : provider.secrets) sources.push_back(source);
  }
  return sources;
}

/// `variables` and the payload have been read. Their files may be pipes, which can be read only
/// once.
Project load_with(RunRequest request, const std::string& root, const Variables& variables) {
  Project project;
  project.local_repositories = parse_local_repositories(request.local_repositories);
  project.machine = config::load_machine_settings(request.config_file, project.diagnostics);
  project.variables = variables;
  project.downloads = {"", request.offline, wall_time() - kClockTick};
  hosts::place_downloads(project.downloads, cache_directory(), request.untrusted);
  sources::InspectOptions options{request.remote, request.default_branch, request.actor,
                                  request.event.base, project.variables.files};
  for (const auto& source : secret_sources(project.machine)) {
    if (source.kind == "file") options.private_files.push_back(source.argument);
  }
  if (!request.payload_file.empty())
    options.private_files.push_back(resolve_path(current_directory(), request.payload_file));
  options.downloads = project.downloads;
  options.untrusted = request.untrusted;
  project.local_host = hosts::LocalHost::for_own_runs(project.machine.local.profile);
  project.local_host.make_room_to_write(cache_directory());  // for the snapshot
  project.repository = sources::Repository::inspect(root, options);
  project.code = TestedCode::prepare(project.repository, request);
  const auto& files = project.code.files_root();
  if (request.untrusted) {
    for (const auto& name : words("heddle.yml heddle.yaml workflows"))
      workflow::refuse_links(files, cat(files, "/.github/", name));
  }
  project.settings = config::RepositorySettings::load(files, project.diagnostics);
  workflow::Library library(files, files, project.local_repositories, project.diagnostics);
  library.follows_links = !request.untrusted;
  for (const auto& file : find_workflow_files(request, project.code))
    project.workflows.push_back(library.load(file));
  if (has_errors(project.diagnostics)) throw InvalidFiles(render(project.diagnostics));
  complete_workflows(project, request, files);
  lint::drop_silenced(project.diagnostics, project.settings);
  if (has_errors(project.diagnostics)) throw InvalidFiles(render(project.diagnostics));
  keep_workflows_with_jobs(project.workflows, request.jobs);
  if (auto event = event_that_needs_merge(request, project.workflows); !event.empty()) {
    request.event.name = std::move(event);
    return load_with(std::move(request), root, variables);
  }

  project.hosts = {project.machine, parse_platforms(request.platforms),
                   local_gpus(project.machine, request.gpus),
                   project.local_host.slot_rule(request.concurrent_jobs).machine_slots};
  check_matrix_flags(request, project.workflows);

  project.isolation = isolation_of(project.machine, request, root, options.private_files);
  project.request = std::move(request);
  return project;
}

}  // namespace

Project Project::load(RunRequest request) {
  enter_directory(request.directory);
  const auto root = sources::find_project_root(current_directory());
  const auto variables = Variables::load(request, root);
  if (!request.payload_file.empty())
    request.event.payload = expr::read_json_object(request.payload_file, request.payload_file);
  return load_with(std::move(request), root, variables);
}

std::string Project::warnings(const std::vector<workflow::WorkflowPtr>& relevant) const {
  const auto concerns = [](const std::vector<const workflow::Workflow*>& group,
                           const workflow::Diagnostic& each) {
    return std::ranges::find(group, each.source, &workflow::Workflow::source) != group.end();
  };
  auto shown = diagnostics;
  std::erase_if(
      shown, [&, all = with_called(workflows), wanted = with_called(relevant)](const auto& each) {
        return concerns(all, each) && !concerns(wanted, each);
      });
  return render(std::move(shown));
}

StringMap Project::worker_environment() const {
  auto environment = inherited_environment();
  // Workers start in another folder.
  if (environment.contains("HEDDLE_LOCK_DIR"))
    environment["HEDDLE_LOCK_DIR"] = lease::lock_folder_path();
  if (environment.contains("HEDDLE_KFD_DIR")) environment["HEDDLE_KFD_DIR"] = gpu::kfd_folder();
  for (const auto& name : variables.secret_sources) environment.erase(name);
  for (const auto& source : secret_sources(machine)) {
    if (source.kind == "env") environment.erase(source.argument);
  }
  return environment;
}

plan::SchedulerOptions Project::scheduler_options() const {
  // A plan runs no command for the settings' secrets, so it knows only that they will be there.
  auto secrets = expr::to_object(variables.secrets);
  for (const auto& [name, source] : machine.secrets) {
    if (!variables.withholds_secrets && secrets.find(name) == nullptr)
      secrets.set(name, expr::Value::unknown());
  }
  plan::SchedulerOptions options{
      expr::to_object(variables.vars), std::move(secrets), parse_matrix_filter(request.matrix),
      [this](const plan::Demand& demand) { return hosts.place(demand); }};
  if (!environments) {
    options.why_not_approved = [this](const auto& job, const auto& program) {
      return why_not_approved(job, program, request.approved);
    };
  }
  return options;
}

}  // namespace heddle::run
