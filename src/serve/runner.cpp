#include "serve/runner.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "ledger/ledger.h"
#include "plan/payload.h"
#include "protocol/channel.h"
#include "protocol/codec.h"
#include "run/launch.h"
#include "run/machine.h"
#include "run/past_runs.h"
#include "run/resumption.h"
#include "serve/approval.h"
#include "serve/catalog.h"
#include "serve/inbox.h"
#include "serve/revision.h"
#include "sources/snapshot.h"

namespace heddle::serve {
namespace {

/// Ends a task without a run.
struct NoRun {
  std::string_view verdict;
  std::string note;
};

class TaskRunner {
 public:
  TaskRunner(RunnerOrder order, Fd line) : order_(std::move(order)), line_(std::move(line)) {}

  int run() {
    outcome_.runner = ledger::this_process();
    write_outcome(order_.task, outcome_);
    try {
      return attempt();
    } catch (const NoRun& end) {
      conclude(end.verdict, end.note);
    } catch (const Unreachable& error) {
      conclude(verdict::kUnreachable, error.what());
    } catch (const std::exception& error) {
      conclude(verdict::kFailed, printable(first_line(error.what())));
    }
    return 0;
  }

 private:
  void conclude(std::string_view verdict, std::string note) {
    outcome_.verdict = verdict;
    outcome_.note = std::move(note);
    write_outcome(order_.task, outcome_);
  }

  int attempt() {
    task_ = read_task(order_.task).value_or(TaskRow()).task;
    try {
      machine_ = run::load_settings(order_.config_file);
    } catch (const Error& error) {
      // The owner is editing them.
      throw Unreachable(cat("cannot read the settings: ", printable(first_line(error.what()))));
    }
    const auto* served = machine_.serve.find(task_.repository);
    if (served == nullptr) throw NoRun{verdict::kIdle, "the repository is no longer served"};
    const auto payload = expr::parse_json(read_payload(task_.id), expr::JsonDialect::standard);
    const auto refusal = consider_label(payload);

    const Mirror mirror(machine_.serve, *served);
    const auto runs = run::runs_folder({.root = mirror.root()});
    const auto earlier_folder = cat(runs, '/', task_.reruns);
    auto earlier = task_.reruns == 0 ? history::RunView() : history::RunView::load(earlier_folder);
    const auto revision =
        Revision::of(task_, payload,
                     {mirror, order_.token, machine_.serve.server_url(), earlier.started.commit});
    outcome_.commit = task_.pull_request == 0 ? revision.repository.facts.head : task_.commit;

    const auto folder = folder_of_task(task_.id) + "/tree";
    mirror.export_workflows(revision.repository.facts.head, folder);
    const auto files =
        choose_workflows(Catalog::read(folder, *served), revision, earlier.started.workflows);
    if (!revision.obstacle.empty()) throw Error(revision.obstacle);
    if (task_.from_fork && !is_approved(task_)) throw NoRun{verdict::kHeld, refusal};

    auto project = load_project(folder, files, revision, *served);
    note_expanding_jobs(project);
    const run::Occasion occasion{revision.event};
    std::vector<plan::WorkflowForecast> decided;
    decided.reserve(project.workflows.size());
    for (const auto& workflow : project.workflows) decided.push_back({workflow, {true, ""}, {}});
    // Faulty inputs show here, before the run has a number.
    static_cast<void>(run::invoke(project, decided, occasion, "", "", ""));
    if (!task_.failed_only) earlier.jobs.clear();
    run::Resumption resumption(std::move(earlier), earlier_folder);
    const run::Patron patron{[this](int number, const std::string& into) { claim(number, into); },
                             [this] { announce(); }};
    return run::launch(
        {project, occasion, decided, task_.reruns == 0 ? nullptr : &resumption, &patron},
        sources::at_head(project.repository));
  }

  /// Returns why the task's label does not approve; empty if it has none.
  [[nodiscard]] std::string consider_label(const expr::Value& payload) const {
    if (!task_.may_approve || is_approved(task_)) return {};
    auto refusal =
        why_label_is_no_approval(task_, payload, machine_.serve.github_api, order_.token);
    if (!refusal.empty()) return refusal;
    record_approval(task_, task_.actor);
    // The tasks that have waited for it come first.
    throw NoRun{verdict::kApproved, ""};
  }

  /// A rerun has the workflows of its `earlier` run, since filters go by branches that move.
  Strings choose_workflows(const Catalog& catalog, const Revision& revision,
                           const Strings& earlier) {
    run::Project project{.repository = revision.repository};
    std::vector<workflow::WorkflowPtr> valid;
    for (const auto& [workflow, fault] : catalog.entries) {
      if (!task_.workflow.empty() && file_name(task_.workflow) != file_name(workflow->file()))
        continue;
      if (fault.empty()) {
        valid.push_back(workflow);
      } else if (const auto events = workflow->events();
                 events.empty() || has(events, task_.event)) {
        outcome_.invalid[workflow->file()] = fault;
      }
    }
    Strings files;
    Strings reasons;
    for (const auto& each : run::decide_triggers(project, valid, {revision.event_for_filters})) {
      if (earlier.empty() ? each.trigger.triggered : has(earlier, each.workflow->file()))
        files.push_back(each.workflow->file());
      reasons.push_back(cat(file_name(each.workflow->file()), ": ", each.trigger.reason));
    }
    if (!files.empty()) return files;
    for (const auto& [file, fault] : outcome_.invalid) reasons.insert(reasons.begin(), fault);
    throw NoRun{verdict::kIdle, reasons.empty() ? "no workflow is served at this commit"
                                                : printable(join(reasons, "; ").substr(0, 2000))};
  }

  [[nodiscard]] run::Project load_project(const std::string& folder, const Strings& files,
                                          const Revision& revision,
                                          const config::ServedRepository& served) const {
    auto project = run::Project::load({.event = revision.event,
                                       .event_named = true,
                                       .directory = folder,
                                       .workflows = files,
                                       .config_file = order_.config_file,
                                       .untrusted = task_.from_fork,
                                       .quiet = true});
    project.repository = revision.repository;
    project.request.jobs = served.jobs;
    project.variables.vars = served.vars;
    auto& hidden = project.isolation.secret_files;
    if (!order_.config_file.empty()) hidden.push_back(order_.config_file);
    auto sources = machine_.serve.all_secrets();
    for (const auto& [name, source] : machine_.secrets) sources.push_back(source);
    for (const auto& source : sources) {
      if (source.kind == "file") hidden.push_back(source.argument);
      if (source.kind == "env") project.variables.secret_sources.push_back(source.argument);
    }
    if (task_.from_fork) return project;
    for (const auto& [name, source] : served.secrets)
      project.variables.secrets[name] = source.resolve();
    project.variables.add_configured_secrets(project.machine);
    return project;
  }

  void note_expanding_jobs(const run::Project& project) {
    for (const auto* workflow : workflow::with_called(project.workflows)) {
      for (const auto& job : workflow->jobs) {
        if (job.uses || job["strategy"]["matrix"])
          outcome_.expanding.push_back(cat(workflow->file(), ':', job.id));
      }
    }
  }

  void claim(int number, const std::string& run_folder) {
    outcome_.run = number;
    write_outcome(task_.id, outcome_);
    copy_task_into_run(task_.id, run_folder);
  }

  void announce() {
    outcome_.has_begun = true;
    try {
      write_outcome(task_.id, outcome_);
    } catch (const Error& error) {
      report::print_error(cat("heddle: ", error.what(), '\n'));  // its journal tells the same
    }
    ::shutdown(line_.get(), SHUT_RDWR);
  }

  RunnerOrder order_;
  Fd line_;
  Task task_;
  Outcome outcome_;
  config::MachineSettings machine_;
};

}  // namespace

int serve_as_runner() {
  // It knows the repository's token, which a job of the same user must not read in its memory.
  ::prctl(PR_SET_DUMPABLE, 0);
  Fd line(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
  ::dup2(open_file("/dev/null", O_WRONLY).get(), STDOUT_FILENO);
  protocol::Channel server(line.get(), line.get());
  auto order = protocol::unpack<RunnerOrder>(server.await_job());
  return TaskRunner(std::move(order), std::move(line)).run();
}

}  // namespace heddle::serve
