#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "serve/task.h"

// What the dashboard sees of the server, and can ask of it.
namespace heddle::serve {

struct TaskRow {
  Task task;
  Outcome outcome;
  /// "queued", "awaiting-approval", "starting", "running", "reporting" (its statuses are not all
  /// posted yet) or "done".
  std::string state;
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

/// One that is served, as the default branch has it.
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

/// Only for the thread of the server's loop. Methods return at once, and throw `NotFound`, or
/// `InvalidInput` with the reason for a refusal.
class Desk {
 public:
  virtual ~Desk() = default;

  [[nodiscard]] virtual Overview overview() const = 0;
  /// Also one that was done long ago.
  [[nodiscard]] virtual std::optional<TaskRow> find_task(const std::string& id) const = 0;

  /// A second call for a task that is running skips its clean-up steps.
  virtual void cancel(const std::string& task) = 0;
  /// The commit of that task, and so all tasks that wait for it.
  virtual void approve(const std::string& task) = 0;

  // These return the new task's id.
  virtual std::string rerun(const std::string& repository, int run, bool failed_only) = 0;
  /// For a task that has failed before it had a run.
  virtual std::string retry(const std::string& task) = 0;
  /// `ref` is a branch or tag, or empty for the default branch.
  virtual std::string dispatch(const std::string& repository, const std::string& workflow,
                               const std::string& ref, const StringMap& inputs) = 0;
};

/// Nothing for a run that the server did not start.
[[nodiscard]] std::optional<Task> task_of_run(const std::string& run_folder);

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

}  // namespace heddle::serve
