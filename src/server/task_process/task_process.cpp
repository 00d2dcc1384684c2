#include "server/task_process/task_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "protocol/channel.h"
#include "run/coordinator/decided_run.h"
#include "run/coordinator/resumption.h"
#include "run/setup/machine.h"
#include "run/setup/run_choice.h"
#include "run/setup/selection.h"
#include "run/sources/snapshot.h"
#include "server/github/approval.h"
#include "server/github/dependabot.h"
#include "server/state/event_order.h"
#include "server/state/run_notes.h"
#include "server/state/task_store.h"
#include "server/task_process/environment_rules.h"
#include "server/task_process/revision.h"
#include "server/workflows/catalog.h"
#include "support/ledger/ledger.h"
#include "support/os/files.h"
#include "workflow/plan/payload.h"

namespace heddle::server {
namespace {

/// Ends a task without a run.
struct NoRun {
  Verdict verdict;
  std::string note;
};

/// How long each run may spend on checking its commit's files in the mirror.
constexpr double kVerifySeconds = 0.5;

/// The message of invalid files can begin with warnings.
std::string first_error(const std::exception& error) {
  const auto lines = words(error.what(), "\n");
  const auto found = std::ranges::find_if(
      lines, [](const std::string& line) { return contains(line, ": error: "); });
  return printable(found == lines.end() ? first_line(error.what()) : *found);
}

bool has_failed_checkout(const history::RunView& run) {
  return std::ranges::any_of(run.jobs, [](const auto& job) {
    return std::ranges::any_of(job.second.steps, [](const history::StepRow& step) {
      return step.finished && step.finished->conclusion == protocol::Result::failure &&
             contains(replace_all(ascii_lower(step.started.name), " ", ""), "checkout");
    });
  });
}

struct WorkflowChoice {
  Strings files;
  /// The value for `Outcome::invalid`.
  StringMap invalid;
  /// Why each workflow does not run, for the case that `files` is empty.
  std::string why_none;
};

/// A rerun gets the workflows of its `earlier` run, because filters depend on branches that move.
/// Any other task gets the workflows that its event triggers, and those that were `held` for the
/// approval of its commit.
WorkflowChoice choose_workflows(const Task& task, const Catalog& catalog, const Revision& revision,
                                const Strings& earlier, const Strings& held) {
  WorkflowChoice choice;
  std::vector<workflow::WorkflowPtr> valid;
  for (const auto& [workflow, fault] : catalog.entries) {
    if (!task.workflow.empty() && file_name(task.workflow) != file_name(workflow->file())) continue;
    if (fault.empty()) {
      valid.push_back(workflow);
    } else if (const auto events = workflow->events();
               events.empty() || has(events, name_of(task.event))) {
      choice.invalid[workflow->file()] = fault;
    }
  }
  Strings reasons;
  for (const auto& each :
       run::decide_triggers(revision.repository, valid, {revision.event_for_filters})) {
    const auto& file = each.workflow->file();
    if (earlier.empty() ? each.trigger.triggered || has(held, file) : has(earlier, file))
      choice.files.push_back(file);
    reasons.push_back(cat(file_name(file), ": ", each.trigger.reason));
  }
  for (const auto& [file, fault] : choice.invalid) reasons.insert(reasons.begin(), fault);
  choice.why_none = reasons.empty() ? "no workflow is served at this commit"
                                    : printable(join(reasons, "; ").substr(0, 2000));
  return choice;
}

/// Returns whether the event is the first of its commit, and a served workflow is for such events.
bool brings_new_commit(const Task& task, const Catalog& catalog) {
  return (task.event == ServedEvent::push || among(task.action, "opened synchronize")) &&
         std::ranges::any_of(catalog.entries, [&](const Catalog::Entry& entry) {
           return has(entry.workflow->events(), name_of(task.event));
         });
}

/// Returns the value for `Outcome::expanding`.
Strings expanding_jobs(const std::vector<workflow::WorkflowPtr>& workflows) {
  Strings jobs;
  for (const auto* workflow : workflow::with_called(workflows)) {
    for (const auto& job : workflow->jobs) {
      if (job.uses || job["strategy"]["matrix"]) jobs.push_back(cat(workflow->file(), ':', job.id));
    }
  }
  return jobs;
}

/// Returns those of the commit's earlier `errors` that a run of this catalog fixes.
Strings fixed_errors(const Catalog& catalog, Strings errors) {
  std::erase_if(errors, [&](const std::string& file) {
    return !file.empty() && std::ranges::none_of(catalog.entries, [&](const Catalog::Entry& entry) {
      return entry.workflow->file() == file && entry.fault.empty();
    });
  });
  return errors;
}

class TaskProcess {
 public:
  TaskProcess(TaskProcessRequest request, Fd socket)
      : request_(std::move(request)), socket_(std::move(socket)) {}

  int run() {
    outcome_ = read_outcome(request_.task);
    outcome_.process = ledger::this_process();
    write_outcome(request_.task, outcome_);
    try {
      return attempt();
    } catch (const NoRun& end) {
      conclude(end.verdict, end.note);
    } catch (const Unreachable& error) {
      conclude(Verdict::unreachable, error.what());
    } catch (const std::exception& error) {
      conclude(Verdict::failed, first_error(error));
    }
    return 0;
  }

 private:
  void conclude(Verdict verdict, std::string note) {
    outcome_.verdict = verdict;
    outcome_.note = std::move(note);
    write_outcome(request_.task, outcome_);
  }

  int attempt() {
    task_ = read_task(request_.task).value_or(TaskRow()).task;
    try {
      machine_ = run::load_settings(request_.config_file);
    } catch (const Error& error) {
      // The owner may be editing the settings, so the task is tried again.
      throw Unreachable(cat("cannot read the settings: ", first_error(error)));
    }
    const auto* served = machine_.serve.find(task_.repository);
    if (served == nullptr) throw NoRun{Verdict::idle, "the repository is no longer served"};
    const auto payload = expr::parse_json(read_payload(task_.id), expr::JsonDialect::github);
    task_.from_dependabot |= is_from_dependabot(task_, payload);
    const auto refusal = why_label_is_refused(payload);

    const ServedMirror mirror(machine_.serve, *served);
    const auto runs = run::runs_folder({.root = mirror.root()});
    const auto earlier_folder = cat(runs, '/', task_.reruns);
    auto earlier = task_.reruns == 0 ? history::RunView() : history::RunView::load(earlier_folder);
    const auto [revision, catalog] = read_commit(mirror, payload, *served, earlier);
    const bool is_outdated = note_turn_and_check_if_outdated(
        task_, mirror, revision.repository.facts.head, payload["before"].string());

    const auto choice =
        choose_workflows(task_, catalog, revision, earlier.started.workflows, outcome_.workflows);
    const auto& files = choice.files;
    outcome_.invalid = choice.invalid;
    if (task_.from_fork) outcome_.workflows = files;
    if (refusal && refusal->empty()) {
      record_approval(task_, task_.actor);
      // The server makes one run of this event and those that have waited for it.
      throw NoRun{Verdict::approved, ""};
    }
    // A commit that only breaks the settings may well pass no filter.
    if (files.empty() && !brings_new_commit(task_, catalog))
      throw NoRun{Verdict::idle, choice.why_none};
    if (!catalog.settings_fault.empty()) throw Error(catalog.settings_fault);
    if (files.empty()) {
      run::check_repository_settings(tree());
      throw NoRun{Verdict::idle, choice.why_none};
    }
    if (!revision.obstacle.empty()) throw Error(revision.obstacle);
    if (task_.from_fork && !is_approved(task_)) throw NoRun{Verdict::held, refusal.value_or("")};

    auto project = load_project(files, revision, *served);
    outcome_.expanding = expanding_jobs(project.files.workflows);
    outcome_.fixed_errors = fixed_errors(catalog, noted_errors(task_, outcome_.commit));
    run::TriggerEvent trigger{revision.event};
    const auto action = task_.reruns == 0 ? outcome_.action : read_run_notes(earlier_folder).action;
    if (!action.empty())
      trigger.event.payload = plan::with_property(trigger.event.payload, "action", action);
    std::vector<plan::WorkflowForecast> decided;
    decided.reserve(project.files.workflows.size());
    for (const auto& workflow : project.files.workflows)
      decided.push_back({workflow, {true, ""}, {}});
    // Faulty inputs show here, before the run has a number.
    const auto invocations = run::invoke(project, decided, trigger, "", "", "");
    RunNotes notes{.invalid = outcome_.invalid, .action = action};
    for (const auto& [name, value] : invocations.at(0).inputs.object())
      notes.inputs[name] = value.to_string();
    if (!task_.failed_only) earlier.jobs.clear();
    run::Resumption resumption(std::move(earlier), earlier_folder);
    const run::ServerHooks server_hooks{[&](int number, const std::string& run_folder) {
                                          claim(number, run_folder);
                                          write_run_notes(run_folder, notes);
                                          if (task_.pull_request != 0)
                                            mirror.keep_for_run(number,
                                                                project.repository.facts.head);
                                        },
                                        [&] { announce(earlier_folder); }, is_outdated};
    return run::launch(
        {project, trigger, decided, task_.reruns == 0 ? nullptr : &resumption, &server_hooks},
        sources::at_head(project.repository));
  }

  [[nodiscard]] std::string tree() const { return folder_of_task(task_.id) + "/tree"; }

  /// Returns nothing if the task has no label that could approve, an empty string if its label
  /// approves, and otherwise why the label does not.
  [[nodiscard]] std::optional<std::string> why_label_is_refused(const expr::Value& payload) const {
    if (!task_.may_approve || is_approved(task_)) return std::nullopt;
    return why_label_is_no_approval(task_, payload, machine_.serve.github_api, request_.token);
  }

  /// Fetches the task's commit, and exports its workflows. A damaged mirror is fetched anew.
  std::pair<Revision, Catalog> read_commit(const ServedMirror& mirror, const expr::Value& payload,
                                           const config::ServedRepository& served,
                                           const history::RunView& earlier) {
    const auto read = [&] {
      auto revision = Revision::of(
          task_, payload,
          {mirror, request_.token, machine_.serve.server_url(), earlier.started.commit});
      const auto& head = revision.repository.facts.head;
      outcome_.commit = task_.pull_request == 0 ? head : task_.commit;
      outcome_.commit_author = revision.commit_author;
      mirror.verify(head, kVerifySeconds);
      return std::pair(revision, Catalog::read(mirror, head, tree(), served));
    };
    // A failed checkout can come from damage that the short check below does not reach.
    if (has_failed_checkout(earlier)) static_cast<void>(mirror.discard_if_damaged());
    try {
      return read();
    } catch (const Unreachable&) {
      throw;
    } catch (const InvalidInput&) {
      throw;  // The event or the commit is at fault, and checking all objects takes long.
    } catch (const Error&) {
      if (!mirror.discard_if_damaged()) throw;
    }
    return read();
  }

  [[nodiscard]] run::Project load_project(const Strings& files, const Revision& revision,
                                          const config::ServedRepository& served) const {
    auto project = run::Project::load({.event = revision.event,
                                       .event_named = true,
                                       .directory = tree(),
                                       .workflows = files,
                                       .config_file = request_.config_file,
                                       .untrusted = task_.is_untrusted(),
                                       .quiet = true});
    project.repository = revision.repository;
    project.request.jobs = served.jobs;
    project.variables.vars = served.vars;
    if (!request_.config_file.empty())
      project.isolation.secret_files.push_back(request_.config_file);
    project.environments = decide_environments(served, revision.repository.facts.ref,
                                               project.isolation.policy, project.files.workflows);
    if (!project.isolation.policy.secrets) return project;
    for (const auto& [name, source] : served.secrets)
      project.variables.secrets[name] = source.resolve();
    project.variables.add_configured_secrets(project.machine);
    return project;
  }

  void claim(int number, const std::string& run_folder) {
    outcome_.run = number;
    write_outcome(task_.id, outcome_);
    copy_task_into_run(task_.id, run_folder);
  }

  void announce(const std::string& earlier_folder) {
    outcome_.has_begun = true;
    try {
      write_outcome(task_.id, outcome_);
      if (task_.reruns != 0) write_successor(earlier_folder, {task_.id, outcome_.run});
    } catch (const Error& error) {
      output::print_error(cat("heddle: ", error.what(), '\n'));  // The journal shows the start too.
    }
    ::shutdown(socket_.get(), SHUT_RDWR);
  }

  TaskProcessRequest request_;
  Fd socket_;
  Task task_;
  Outcome outcome_;
  config::MachineSettings machine_;
};

}  // namespace

int run_task_process() {
  // The process knows the repository's token, which a job of the same user must not read in its
  // memory.
  ::prctl(PR_SET_DUMPABLE, 0);
  Fd socket(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
  ::dup2(open_file("/dev/null", O_WRONLY).get(), STDOUT_FILENO);
  protocol::Channel server(socket.get(), socket.get());
  auto request = server.await_start<TaskProcessRequest>();
  return TaskProcess(std::move(request), std::move(socket)).run();
}

}  // namespace heddle::server
