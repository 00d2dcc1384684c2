#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/state/task.h"
#include "support/base/error.h"

// What the dashboard sees of the server, and can ask of it.
namespace heddle::server {

/// A job that waits until someone approves or rejects its `environment`.
struct WaitingJob {
  /// Its number in the run.
  int job = 0;
  std::string name;
  std::string environment;
};

struct TaskRow {
  Task task;
  Outcome outcome;
  TaskState state = TaskState::queued;
  /// A cancel was asked for and the run is cleaning up, so a forced stop can follow.
  bool is_cancelling = false;
  std::vector<WaitingJob> waiting_jobs;

  [[nodiscard]] bool has_ended() const {
    return state == TaskState::reporting || state == TaskState::done;
  }
};

struct DispatchInput {
  std::string name;
  std::string description;
  /// "string", "boolean", "choice", "number" or "environment".
  std::string type;
  bool required = false;
  std::string default_value;
  Strings options;
};

/// A workflow that is served, as one commit has it.
struct WorkflowRow {
  std::string file;
  std::string name;
  /// Those of its events that are served.
  Strings events;
  Strings jobs;
  Strings crons;
  std::vector<DispatchInput> inputs;
  /// Why it cannot be run; empty if it can.
  std::string fault;
  /// One for each of `crons`; empty for UTC.
  Strings time_zones;
};

/// Since the server started. A job or run counts when it ends, and a wait when the run begins.
struct Totals {
  std::size_t events = 0;
  /// By conclusion.
  std::map<std::string, std::size_t> runs;
  std::size_t jobs = 0;
  /// From an event to the start of its run, less a wait for approval.
  double event_wait_seconds = 0;
  std::size_t event_waits = 0;
  /// For a host, a slot or GPUs.
  double job_wait_seconds = 0;
  double gpu_seconds_held = 0;
  /// Weighted by utilization, as in the report.
  double gpu_seconds_used = 0;
  std::size_t quarantines = 0;
};

struct RepositoryRow {
  std::string name;
  /// Where people see it, as "https://github.com/owner/name".
  std::string page;
  /// For `history::Index`. `task_of_run` gives the task of a run in it.
  std::string runs_folder;
  /// Empty until the first fetch.
  std::string default_branch;
  std::vector<WorkflowRow> workflows;
  /// What keeps failing, such as fetching or posting statuses; a sentence each.
  Strings troubles;
  std::size_t unsent_statuses = 0;
  Totals totals;
  /// Anyone may read its runs, and change nothing.
  bool is_public = false;
};

/// A copy, which any thread may read.
struct Overview {
  double started = 0;
  bool is_stopping = false;
  std::vector<RepositoryRow> repositories;
  /// Those that are not done, the oldest first.
  std::vector<TaskRow> queue;
  /// The latest 50 that are done, the newest first. Many have no run.
  std::vector<TaskRow> recent;
};

/// What was asked about does not exist.
class NotFound : public InvalidInput {
 public:
  using InvalidInput::InvalidInput;
};

/// Methods throw `NotFound`, or `InvalidInput` with the reason for a refusal. Unless a method says
/// otherwise, it is only for the thread of the server's loop, and returns at once.
class ServerApi {
 public:
  virtual ~ServerApi() = default;

  [[nodiscard]] virtual Overview overview() const = 0;
  /// Also one that was done long ago.
  [[nodiscard]] virtual std::optional<TaskRow> find_task(const std::string& id) const = 0;

  /// Tries to store something where events go. Returns why that fails, or an empty string.
  [[nodiscard]] virtual std::string storage_fault() const = 0;

  /// Lets the run's clean-up steps finish. A second call changes nothing.
  virtual void cancel(const std::string& task) = 0;
  /// Ends the clean-up steps of a task that `is_cancelling`, and refuses for any other.
  virtual void force_stop(const std::string& task) = 0;
  /// Approves the fork's commit that the task waits for, or else all its `waiting_jobs`.
  virtual void approve(const std::string& task) = 0;
  /// Approves or rejects one of the task's `waiting_jobs`. A rejected job fails.
  virtual void review_job(const std::string& task, int job, bool approved) = 0;

  /// The served workflows of a branch or tag, or of the default branch if `ref` is empty. It waits
  /// some seconds for a fetch, so call it in `http::Response::later`. Any thread may.
  [[nodiscard]] virtual std::vector<WorkflowRow> workflows_at(const std::string& repository,
                                                              const std::string& ref) = 0;

  // These return the new task's id.
  /// Refuses while a later attempt of the run is queued or running, and refuses `failed_only` for
  /// a run that has a successor.
  virtual std::string rerun(const std::string& repository, int run, bool failed_only) = 0;
  /// For a task that has failed before it had a run.
  virtual std::string retry(const std::string& task) = 0;
  /// Checks the inputs against `workflows_at(repository, ref)`, and so waits as that does. Any
  /// thread may call it.
  virtual std::string dispatch(const std::string& repository, const std::string& workflow,
                               const std::string& ref, const StringMap& inputs) = 0;
};

/// The path of a run's page, "/runs/owner/name/12", to which statuses link.
[[nodiscard]] inline std::string page_of_run(std::string_view repository, int run) {
  return cat("/runs/", repository, '/', run);
}
/// The same for a job's part of it, and for a task.
[[nodiscard]] inline std::string page_of_job(std::string_view repository, int run, int job) {
  return cat(page_of_run(repository, run), "#job-", job);
}
[[nodiscard]] inline std::string page_of_task(std::string_view id) {
  return cat("/events/", id);
}

}  // namespace heddle::server
