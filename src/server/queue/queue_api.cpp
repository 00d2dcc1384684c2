#include "server/queue/queue_api.h"

#include <algorithm>

#include "history/journal.h"
#include "server/state/run_notes.h"
#include "server/state/task_store.h"
#include "support/base/digest.h"
#include "support/os/files.h"

namespace heddle::server {
namespace {

void check_inputs(const WorkflowRow& workflow, const StringMap& given) {
  Strings declared;
  for (const auto& input : workflow.inputs) {
    declared.push_back(input.name);
    const auto value = lookup(given, input.name);
    if (value.empty() && input.required && input.default_value.empty())
      throw InvalidInput(cat("the input ", quote(input.name), " is required"));
    const auto allowed = input.type == "boolean" ? words("true false") : input.options;
    if (!value.empty() && !allowed.empty() && !has(allowed, value))
      throw InvalidInput(cat("the input ", quote(input.name), " cannot be ", quote(value), "; ",
                             suggest(value, allowed)));
  }
  for (const auto& [name, value] : given) {
    if (!has(declared, name))
      throw InvalidInput(cat("the workflow has no input ", quote(name),
                             declared.empty() ? "" : "; ", suggest(name, declared, "it has")));
  }
}

/// Follows a run's successors. Throws `InvalidInput` if the last of them is still queued.
int latest_attempt(const std::string& runs_folder, int run) {
  while (const auto next = successor_of_run(cat(runs_folder, '/', run))) {
    if (next->run == 0) throw InvalidInput("another attempt of it is queued already");
    if (next->run <= run || !task_of_run(cat(runs_folder, '/', next->run))) break;
    run = next->run;
  }
  return run;
}

}  // namespace

std::optional<TaskRow> QueueApi::find_task(const std::string& id) const {
  const auto* run = tasks_.find_open(id);
  return run == nullptr ? read_task(id) : run->row();
}

TaskRow QueueApi::known_task(const std::string& id) const {
  auto row = find_task(id);
  if (!row) throw NotFound(cat("there is no event ", quote(id)));
  return std::move(*row);
}

TaskRun& QueueApi::open_task(const std::string& id) const {
  if (auto* run = tasks_.find_open(id)) return *run;
  static_cast<void>(known_task(id));
  throw InvalidInput("it has ended already");
}

void QueueApi::stop(const std::string& task, StopLevel level) {
  auto& run = open_task(task);
  tasks_.queue_of(run.task().repository).stop(run, level);
}

void QueueApi::approve(const std::string& task) {
  const auto row = known_task(task);
  auto& queue = tasks_.queue_of(row.task.repository);
  if (row.waiting_jobs.empty() && queue.approve_commit(row.task)) return;
  auto& run = open_task(task);
  if (row.waiting_jobs.empty()) throw InvalidInput("it does not wait for approval");
  for (const auto& waiting : row.waiting_jobs) run.review_job(waiting.job, true);
}

void QueueApi::review_job(const std::string& task, int job, bool approved) {
  open_task(task).review_job(job, approved);
}

std::string QueueApi::rerun(const std::string& repository, int run, bool failed_only) {
  auto& queue = tasks_.queue_of(repository);
  const int latest = latest_attempt(queue.runs_folder(), run);
  const auto folder = cat(queue.runs_folder(), '/', latest);
  auto task = task_of_run(folder);
  if (!task) throw NotFound(cat(repository, " has no run ", run));
  if (latest != run && (failed_only || history::is_being_written(folder)))
    throw InvalidInput(cat("run ", latest, " is a later attempt of it; go on from there"));
  if (history::is_being_written(folder)) throw InvalidInput("it is still running; cancel it first");
  task->clears_error = !find_task(task->id).value_or(TaskRow()).outcome.note.empty();
  task->reruns = latest;
  task->failed_only = failed_only;
  task->received = tasks_.next_time();
  return queue.submit(std::move(*task), payload_of_run(folder), random_token());
}

// A second click returns the event that the first click made, unless that event has also ended
// without a run.
std::string QueueApi::retry(const std::string& task) {
  auto row = known_task(task);
  if (row.outcome.verdict != Verdict::failed)
    throw InvalidInput("only an event that has failed before its run can be tried again");
  auto& queue = tasks_.queue_of(row.task.repository);
  auto identity = "retry " + task;
  while (const auto earlier = find_task(task_id(row.task.repository, identity))) {
    const auto verdict = earlier->outcome.verdict;
    if (verdict != Verdict::failed && verdict != Verdict::cancelled && verdict != Verdict::idle)
      return earlier->task.id;
    identity = "retry " + earlier->task.id;
  }
  if (const int run = row.task.reruns; run != 0 && latest_attempt(queue.runs_folder(), run) != run)
    throw InvalidInput(cat("run ", run, " has since had a later attempt"));
  row.task.clears_error = true;
  row.task.received = tasks_.next_time();
  return queue.submit(std::move(row.task), read_payload(task), identity);
}

std::vector<WorkflowRow> QueueApi::workflows_at(const std::string& repository,
                                                const std::string& ref) {
  return tasks_.queue_of(repository).watcher().read_ref(ref).workflows;
}

std::string QueueApi::dispatch(const std::string& repository, const std::string& workflow,
                               const std::string& ref, const StringMap& inputs) {
  auto& watcher = tasks_.queue_of(repository).watcher();
  const auto [full_ref, rows] = watcher.read_ref(ref);
  const auto row = std::ranges::find_if(
      rows, [&](const WorkflowRow& each) { return file_name(each.file) == file_name(workflow); });
  if (row == rows.end())
    throw NotFound(cat(ref.empty() ? "the default branch" : quote(ref), " has no workflow ",
                       quote(workflow), " that is served"));
  if (!row->fault.empty()) throw InvalidInput(row->fault);
  if (!has(row->events, "workflow_dispatch"))
    throw InvalidInput(cat(printable(row->file), " does not run on workflow_dispatch"));
  check_inputs(*row, inputs);
  return watcher.submit({.event = ServedEvent::workflow_dispatch,
                         .title = row->name,
                         .ref = full_ref,
                         .workflow = row->file},
                        random_token(), expr::Object{{"inputs", expr::to_object(inputs)}});
}

}  // namespace heddle::server
