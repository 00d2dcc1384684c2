#include "server/queue/task_queue.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "history/journal.h"
#include "server/queue/event_order.h"
#include "server/state/log.h"
#include "server/state/task_store.h"
#include "support/base/digest.h"
#include "support/os/files.h"
#include "support/os/process_tree.h"
#include "workflow/expr/json.h"

namespace heddle::server {
namespace {

constexpr std::size_t kMostRecent = 50;
constexpr double kReapSeconds = 0.5;
constexpr std::size_t kUsualDeliveryBytes = std::size_t{64} * 1024;

/// Of the variables that hold secrets, a repository's runs get only those that are for their jobs.
StringMap environment_for(const TaskQueue::Setting& setting,
                          const config::ServedRepository* repository) {
  auto environment = setting.environment;
  for (const auto& source : setting.machine.serve.all_secrets()) {
    if (source.kind == "env") environment.erase(source.argument);
  }
  const auto restore = [&](const auto& secrets) {
    for (const auto& [name, source] : secrets) {
      if (source.kind == "env" && setting.environment.contains(source.argument))
        environment[source.argument] = setting.environment.at(source.argument);
    }
  };
  restore(setting.machine.secrets);
  for (const auto& provider : setting.machine.providers) restore(provider.secrets);
  if (repository == nullptr) return environment;
  restore(repository->secrets);
  for (const auto& entry : repository->environments) restore(entry.second.secrets);
  return environment;
}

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

TaskQueue::TaskQueue(const Setting& setting, std::list<Token>& tokens)
    : config_file_(setting.config_file),
      max_runs_(setting.machine.serve.max_runs),
      environment_(environment_for(setting, nullptr)),
      local_host_(hosts::LocalHost::for_own_runs(setting.machine.local.profile)),
      status_limit_(setting.machine.serve.statuses_per_minute) {
  // After a reload, the runners of the program before are still this process's.
  for (const auto& child : own_children()) children_.push_back(child.pid);
  // Before any watcher can add to them.
  Strings faults;
  auto left = open_tasks(faults);
  for (auto& row : latest_done_tasks(kMostRecent)) recent_.push_back(std::move(row));

  const auto& settings = setting.machine.serve;
  auto token = tokens.begin();
  for (const auto& repository : settings.repositories) {
    queues_.emplace_back(
        RepositoryQueue::Setting{settings, repository, config_file_, setting.public_url,
                                 environment_for(setting, &repository), wake_.writer.get(),
                                 [this](pid_t child) { children_.push_back(child); },
                                 [this](TaskRow row) {
                                   recent_.push_front(std::move(row));
                                   if (recent_.size() > kMostRecent) recent_.pop_back();
                                 },
                                 [this] { recover(); }},
        *token++, status_limit_);
    queues_by_name_[ascii_lower(repository.name)] = &queues_.back();
  }
  for (auto& row : left) {
    last_time_ = std::max(last_time_, row.task.received);
    if (settings.find(row.task.repository) == nullptr) {
      faults.push_back(
          cat("an event of ", row.task.repository, " waits until that is served again"));
    } else {
      auto& queue = queue_of(row.task.repository);
      queue.take(std::move(row.task), false);
    }
  }
  for (const auto& fault : faults) log(fault);
  recover();
}

void TaskQueue::recover() {
  auto command = own_command("recover");
  command.argv.emplace_back("--quiet");
  if (!config_file_.empty()) command.argv.insert(command.argv.end(), {"--config", config_file_});
  command.environment = environment_;
  children_.push_back(spawn(command, {-1, STDOUT_FILENO, STDERR_FILENO}, Grouping::own_session));
}

// An empty queue forgets the time, which may be of a clock that has since been put right.
double TaskQueue::next_time() {
  if (std::ranges::all_of(queues_, &RepositoryQueue::is_empty)) last_time_ = 0;
  return last_time_ = std::max(wall_time(), last_time_ + 0.001);
}

RepositoryQueue& TaskQueue::queue_of(const std::string& repository) const {
  const auto found = queues_by_name_.find(ascii_lower(repository));
  if (found == queues_by_name_.end()) throw NotFound(cat(quote(repository), " is not served"));
  return *found->second;
}

http::Response TaskQueue::accept(Task task, std::string_view payload) {
  local_host_.make_room_to_write(serve_folder());
  unstored_bytes_ = payload.size();
  auto answer = store_delivery(std::move(task), payload);
  unstored_bytes_ = 0;
  return answer;
}

http::Response TaskQueue::store_delivery(Task task, std::string_view payload) {
  auto& queue = queue_of(task.repository);
  // Or else both the poll and the webhook would run it.
  if (task.event == "push" && queue.repository().poll_seconds > 0) {
    queue.watcher().ask_to_fetch();
    return http::Response::text(202, "the repository is polled, and that is done now");
  }
  if (task.event == "merge_group" && task.action == "destroyed") {
    queue.cancel_merge_group(task);
    note_destroyed_merge_group(task);
    return http::Response::text(202, "the merge group is destroyed, so its runs are cancelled");
  }
  // Deliveries come in any order, and a late one would cancel the run of the real head.
  if (task.event == "merge_group" && is_merge_group_destroyed(task))
    return http::Response::text(202, "ignored: the merge group has since been destroyed");
  if (!note_head(task))
    return http::Response::text(202, "ignored: the pull request has since got another commit");
  task.received = next_time();
  const auto page = page_of_task(task.id);
  if (!accept_task(task, payload)) return http::Response::text(200, "accepted before: " + page);
  queue.take(task, true);
  if (task.event == "push") note_delivered_push(task);
  return http::Response::text(202, "accepted: " + page);
}

std::string TaskQueue::storage_fault() const {
  local_host_.make_room_to_write(serve_folder());
  auto fault = probe_storage(std::max(unstored_bytes_, kUsualDeliveryBytes));
  if (fault.empty()) unstored_bytes_ = 0;
  return fault;
}

void TaskQueue::advance() {
  while (is_readable(wake_.reader.get())) static_cast<void>(read_some(wake_.reader.get()));
  std::erase_if(children_, [](pid_t child) { return ::waitpid(child, nullptr, WNOHANG) != 0; });
  for (auto& queue : queues_) queue.advance(!is_stopping_ && working() < max_runs_);
  // So that a busy repository does not always get the place that has come free.
  if (working() >= max_runs_) queues_.splice(queues_.end(), queues_, queues_.begin());
}

std::vector<int> TaskQueue::descriptors() const {
  std::vector<int> descriptors = {wake_.reader.get()};
  for (const auto& queue : queues_) descriptors.push_back(queue.descriptor());
  return descriptors;
}

Instant TaskQueue::deadline() const {
  Instant deadline = children_.empty() ? kNever : now() + kReapSeconds;
  for (const auto& queue : queues_) deadline = std::min(deadline, queue.deadline());
  return deadline;
}

void TaskQueue::wind_down() {
  is_stopping_ = true;
  for (auto& queue : queues_) queue.wind_down();
  // The runs get their signals now, in case the server is told not to wait.
  advance();
}

std::size_t TaskQueue::running() const {
  std::size_t count = 0;
  for (const auto& queue : queues_) count += queue.running();
  return count;
}

std::size_t TaskQueue::working() const {
  std::size_t count = 0;
  for (const auto& queue : queues_) count += queue.working();
  return count;
}

std::size_t TaskQueue::unsent_statuses() const {
  std::size_t count = 0;
  for (const auto& queue : queues_) count += queue.describe().unsent_statuses;
  return count;
}

Overview TaskQueue::overview() const {
  Overview overview{started_, is_stopping_, {}, {}, {recent_.begin(), recent_.end()}};
  for (const auto& queue : queues_) {
    overview.repositories.push_back(queue.describe());
    queue.list_tasks(overview.queue);
  }
  std::ranges::sort(overview.repositories, {}, &RepositoryRow::name);
  std::ranges::stable_sort(overview.queue, {},
                           [](const TaskRow& row) { return row.task.received; });
  return overview;
}

std::optional<TaskRow> TaskQueue::find_task(const std::string& id) const {
  std::vector<TaskRow> open;
  for (const auto& queue : queues_) queue.list_tasks(open);
  const auto found =
      std::ranges::find_if(open, [&](const TaskRow& row) { return row.task.id == id; });
  if (found != open.end()) return *found;
  auto row = read_task(id);
  if (row && row->state.empty()) row->state = "queued";
  return row;
}

void TaskQueue::refuse_unknown(const std::string& task) const {
  if (find_task(task)) throw InvalidInput("it has ended already");
  throw NotFound(cat("there is no event ", quote(task)));
}

void TaskQueue::cancel(const std::string& task) {
  if (std::ranges::none_of(queues_,
                           [&](RepositoryQueue& queue) { return queue.cancel(task, false); }))
    refuse_unknown(task);
}

void TaskQueue::force_stop(const std::string& task) {
  if (std::ranges::none_of(queues_,
                           [&](RepositoryQueue& queue) { return queue.cancel(task, true); }))
    refuse_unknown(task);
}

void TaskQueue::approve(const std::string& task) {
  const auto row = find_task(task);
  if (!row || !queue_of(row->task.repository).approve(row->task)) refuse_unknown(task);
}

void TaskQueue::review_job(const std::string& task, int job, bool approved) {
  if (std::ranges::none_of(
          queues_, [&](RepositoryQueue& queue) { return queue.review_job(task, job, approved); }))
    refuse_unknown(task);
}

std::string TaskQueue::rerun(const std::string& repository, int run, bool failed_only) {
  auto& queue = queue_of(repository);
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
  task->received = next_time();
  return queue.submit(std::move(*task), payload_of_run(folder), random_token());
}

// A second click gets the event that the first has made, unless that has come to nothing too.
std::string TaskQueue::retry(const std::string& task) {
  auto row = find_task(task);
  if (!row) throw NotFound(cat("there is no event ", quote(task)));
  if (row->outcome.verdict != verdict::kFailed)
    throw InvalidInput("only an event that has failed before its run can be tried again");
  auto& queue = queue_of(row->task.repository);
  auto identity = "retry " + task;
  while (const auto earlier = find_task(task_id(row->task.repository, identity))) {
    if (!among(earlier->outcome.verdict, "failed cancelled idle")) return earlier->task.id;
    identity = "retry " + earlier->task.id;
  }
  if (const int run = row->task.reruns; run != 0 && latest_attempt(queue.runs_folder(), run) != run)
    throw InvalidInput(cat("run ", run, " has since had a later attempt"));
  row->task.clears_error = true;
  row->task.received = next_time();
  return queue.submit(std::move(row->task), read_payload(task), identity);
}

std::vector<WorkflowRow> TaskQueue::workflows_at(const std::string& repository,
                                                 const std::string& ref) {
  return queue_of(repository).watcher().read_ref(ref).workflows;
}

std::string TaskQueue::dispatch(const std::string& repository, const std::string& workflow,
                                const std::string& ref, const StringMap& inputs) {
  auto& watcher = queue_of(repository).watcher();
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
  return watcher.submit(
      {.event = "workflow_dispatch", .title = row->name, .ref = full_ref, .workflow = row->file},
      random_token(), expr::Object{{"inputs", expr::to_object(inputs)}});
}

}  // namespace heddle::server
