#include "serve/office.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/process_tree.h"
#include "expr/json.h"
#include "serve/inbox.h"
#include "serve/say.h"
#include "store/journal.h"

namespace heddle::serve {
namespace {

constexpr std::size_t kMostRecent = 50;
constexpr double kReapSeconds = 0.5;

/// Of the variables that hold secrets, a repository's runs get only those that are for their jobs.
StringMap environment_for(const Office::Setting& setting,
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
  if (repository != nullptr) restore(repository->secrets);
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

}  // namespace

Office::Office(const Setting& setting, std::list<Token>& tokens)
    : config_file_(setting.config_file),
      max_runs_(setting.machine.serve.max_runs),
      environment_(environment_for(setting, nullptr)) {
  // After a reload, the runners of the program before are still this process's.
  for (const auto& child : own_children()) children_.push_back(child.pid);
  // Before any watcher can add to them.
  Strings faults;
  auto left = open_tasks(faults);
  for (auto& row : latest_done_tasks(kMostRecent)) recent_.push_back(std::move(row));

  const auto& settings = setting.machine.serve;
  auto token = tokens.begin();
  for (const auto& repository : settings.repositories) {
    lanes_.emplace_back(Lane::Setting{settings, repository, config_file_, setting.public_url,
                                      environment_for(setting, &repository), wake_.writer.get(),
                                      [this](pid_t child) { children_.push_back(child); },
                                      [this](TaskRow row) {
                                        recent_.push_front(std::move(row));
                                        if (recent_.size() > kMostRecent) recent_.pop_back();
                                      },
                                      [this] { recover(); }},
                        *token++);
  }
  for (auto& row : left) {
    last_time_ = std::max(last_time_, row.task.received);
    if (settings.find(row.task.repository) == nullptr) {
      faults.push_back(
          cat("an event of ", row.task.repository, " waits until that is served again"));
    } else {
      auto& lane = lane_of(row.task.repository);
      lane.take(std::move(row.task), false);
    }
  }
  for (const auto& fault : faults) say(fault);
  recover();
}

void Office::recover() {
  auto command = own_command("recover");
  command.argv.emplace_back("--quiet");
  if (!config_file_.empty()) command.argv.insert(command.argv.end(), {"--config", config_file_});
  command.environment = environment_;
  children_.push_back(spawn(command, {-1, STDOUT_FILENO, STDERR_FILENO}, Grouping::own_session));
}

double Office::next_time() {
  return last_time_ = std::max(wall_time(), last_time_ + 0.001);
}

Lane& Office::lane_of(const std::string& repository) {
  const auto found = std::ranges::find_if(lanes_, [&](const Lane& lane) {
    return equals_ignoring_case(lane.repository().name, repository);
  });
  if (found == lanes_.end()) throw NotFound(cat(quote(repository), " is not served"));
  return *found;
}

net::Answer Office::accept(Task task, std::string_view payload) {
  auto& lane = lane_of(task.repository);
  // Or else both the poll and the webhook would run it.
  if (task.event == "push" && lane.repository().poll_seconds > 0) {
    lane.watcher().ask_to_fetch();
    return net::Answer::text(202, "the repository is polled, and that is done now");
  }
  // Deliveries come in any order, and a late one would cancel the run of the real head.
  if (!note_head(task))
    return net::Answer::text(202, "ignored: the pull request has since got another commit");
  task.received = next_time();
  const auto page = page_of_task(task.id);
  if (!accept_task(task, payload)) return net::Answer::text(200, "accepted before: " + page);
  lane.take(std::move(task), true);
  return net::Answer::text(202, "accepted: " + page);
}

void Office::advance() {
  while (is_readable(wake_.reader.get())) static_cast<void>(read_some(wake_.reader.get()));
  std::erase_if(children_, [](pid_t child) { return ::waitpid(child, nullptr, WNOHANG) != 0; });
  for (auto& lane : lanes_) lane.advance(!is_stopping_ && running() < max_runs_);
  // So that a busy repository does not always get the place that has come free.
  if (running() >= max_runs_) lanes_.splice(lanes_.end(), lanes_, lanes_.begin());
}

std::vector<int> Office::descriptors() const {
  std::vector<int> descriptors = {wake_.reader.get()};
  for (const auto& lane : lanes_) descriptors.push_back(lane.descriptor());
  return descriptors;
}

Instant Office::deadline() const {
  Instant deadline = children_.empty() ? kNever : now() + kReapSeconds;
  for (const auto& lane : lanes_) deadline = std::min(deadline, lane.deadline());
  return deadline;
}

void Office::wind_down() {
  is_stopping_ = true;
  for (auto& lane : lanes_) lane.wind_down();
}

std::size_t Office::running() const {
  std::size_t count = 0;
  for (const auto& lane : lanes_) count += lane.running();
  return count;
}

std::size_t Office::unsent_statuses() const {
  std::size_t count = 0;
  for (const auto& lane : lanes_) count += lane.describe().unsent_statuses;
  return count;
}

Overview Office::overview() const {
  Overview overview{started_, is_stopping_, {}, {}, {recent_.begin(), recent_.end()}};
  for (const auto& lane : lanes_) {
    overview.repositories.push_back(lane.describe());
    lane.list_tasks(overview.queue);
  }
  std::ranges::sort(overview.repositories, {}, &RepositoryRow::name);
  std::ranges::stable_sort(overview.queue, {},
                           [](const TaskRow& row) { return row.task.received; });
  return overview;
}

std::optional<TaskRow> Office::find_task(const std::string& id) const {
  std::vector<TaskRow> open;
  for (const auto& lane : lanes_) lane.list_tasks(open);
  const auto found =
      std::ranges::find_if(open, [&](const TaskRow& row) { return row.task.id == id; });
  if (found != open.end()) return *found;
  auto row = read_task(id);
  if (row && row->state.empty()) row->state = "queued";
  return row;
}

void Office::refuse_unknown(const std::string& task) const {
  if (find_task(task)) throw InvalidInput("it has ended already");
  throw NotFound(cat("there is no event ", quote(task)));
}

void Office::cancel(const std::string& task) {
  if (std::ranges::none_of(lanes_, [&](Lane& lane) { return lane.cancel(task); }))
    refuse_unknown(task);
}

void Office::approve(const std::string& task) {
  if (std::ranges::none_of(lanes_, [&](Lane& lane) { return lane.approve(task); }))
    refuse_unknown(task);
}

std::string Office::rerun(const std::string& repository, int run, bool failed_only) {
  auto& lane = lane_of(repository);
  const auto folder = cat(lane.runs_folder(), '/', run);
  auto task = task_of_run(folder);
  if (!task) throw NotFound(cat(repository, " has no run ", run));
  if (store::is_being_written(folder)) throw InvalidInput("it is still running; cancel it first");
  task->clears_error = !find_task(task->id).value_or(TaskRow()).outcome.note.empty();
  task->reruns = run;
  task->failed_only = failed_only;
  task->received = next_time();
  return lane.submit(std::move(*task), payload_of_run(folder));
}

std::string Office::retry(const std::string& task) {
  auto row = find_task(task);
  if (!row) throw NotFound(cat("there is no event ", quote(task)));
  if (row->outcome.verdict != verdict::kFailed)
    throw InvalidInput("only an event that has failed before its run can be tried again");
  auto& lane = lane_of(row->task.repository);
  row->task.clears_error = true;
  row->task.received = next_time();
  return lane.submit(std::move(row->task), read_payload(task));
}

std::string Office::dispatch(const std::string& repository, const std::string& workflow,
                             const std::string& ref, const StringMap& inputs) {
  auto& lane = lane_of(repository);
  const auto rows = lane.watcher().knowledge().workflows;
  const auto row = std::ranges::find_if(
      rows, [&](const WorkflowRow& each) { return file_name(each.file) == file_name(workflow); });
  if (row == rows.end())
    throw NotFound(cat("the default branch has no workflow ", quote(workflow), " that is served"));
  if (!row->fault.empty()) throw InvalidInput(row->fault);
  if (!has(row->events, "workflow_dispatch"))
    throw InvalidInput(cat(printable(row->file), " does not run on workflow_dispatch"));
  if (!ref.empty() && !is_ref_name(ref))
    throw InvalidInput(cat(quote(ref), " is no branch or tag"));
  check_inputs(*row, inputs);
  return lane.submit({.repository = lane.repository().name,
                      .event = "workflow_dispatch",
                      .received = next_time(),
                      .title = row->name,
                      .ref = ref,
                      .workflow = row->file},
                     expr::to_json(expr::Object{{"inputs", expr::to_object(inputs)}}));
}

}  // namespace heddle::serve
