#include "server/watcher/watcher.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "server/github/dependabot.h"
#include "server/state/log.h"
#include "server/state/task_store.h"
#include "server/workflows/catalog.h"
#include "support/git/names.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"
#include "workflow/model/cron.h"

namespace heddle::server {
namespace {

constexpr double kRoundSeconds = 0.5;
/// How often a repository that is not polled is fetched, in case a push's webhook was lost.
constexpr double kRefreshSeconds = 900;
constexpr double kPollRetrySeconds = 15;
constexpr double kTokenSeconds = 300;
constexpr double kFetchWaitSeconds = 5;

std::string describe_row(const WorkflowRow& row) {
  if (!row.fault.empty()) return "cannot run " + row.fault;
  auto events = row.events;
  for (auto& event : events) {
    if (event == "schedule") event += cat(" (", join(row.crons), ')');
  }
  return cat("serves ", row.file, " on ", join(events), ": ", join(row.jobs));
}

}  // namespace

Watcher::Watcher(const config::ServeSettings& settings, const config::ServedRepository& repository,
                 Token& token, std::string runs_folder, int wake)
    : repository_(repository),
      token_(token),
      wake_(wake),
      mirror_(settings, repository),
      marks_(Marks::open(mirror_.root(), repository.poll_seconds > 0)),
      pushes_(repository, mirror_, marks_, std::bind_front(&Watcher::submit, this)),
      pruner_(settings, mirror_, std::move(runs_folder)),
      token_at_(now() + kTokenSeconds) {
  mirror_.give_up = [this] { return is_stopping_.load(); };
  const SignalsBlocked blocked;
  thread_ = std::thread([this] { work(); });
}

Watcher::~Watcher() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

Watcher::DefaultBranch Watcher::facts() const {
  const std::scoped_lock lock(mutex_);
  auto known = facts_;
  for (const auto& [duty, why] : failures_) known.troubles.push_back(why);
  return known;
}

std::vector<Task> Watcher::take_tasks() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(tasks_, {});
}

void Watcher::ask_to_fetch() {
  const std::scoped_lock lock(mutex_);
  must_fetch_ = true;
  changed_.notify_one();
}

void Watcher::work() {
  const double poll = repository_.poll_seconds;
  while (!is_stopping_) {
    if (now() >= token_at_) {
      token_.refresh();
      token_at_ = now() + kTokenSeconds;
    }
    if (must_fetch_.exchange(false) || now() >= fetch_at_) {
      const double interval = poll > 0 ? poll : kRefreshSeconds;
      const Instant start = now();
      const bool has_fetched = attempt("fetch", [&] { fetch(); });
      fetch_at_ = now() + (has_fetched ? interval : std::min(interval, kPollRetrySeconds));
      must_read_workflows_ = true;
      const std::scoped_lock lock(mutex_);
      fetched_as_of_ = start;
      fetched_.notify_all();
    }
    if (must_read_workflows_.exchange(false)) attempt("look", [&] { read_default_branch(); });
    attempt("missing", [&] { pushes_.submit_missing(); });
    attempt("schedule", [&] { fire_schedules(); });
    if (pruner_.is_due()) attempt("prune", [&] { pruner_.prune(!commit_.empty()); });

    std::unique_lock lock(mutex_);
    changed_.wait_for(lock,
                      std::chrono::duration<double>(std::min(kRoundSeconds, fetch_at_ - now())),
                      [&] { return is_stopping_ || must_fetch_; });
  }
}

bool Watcher::attempt(const std::string& name, const std::function<void()>& duty) {
  std::string why;
  try {
    duty();
  } catch (const std::exception& error) {
    why = error.what();
  }
  const std::scoped_lock lock(mutex_);
  if (!why.empty() && !is_stopping_ && lookup(failures_, name) != why)
    log(cat(repository_.name, ": ", why));
  failures_.erase(name);
  if (!why.empty()) failures_[name] = why;
  return why.empty();
}

Watcher::RefWorkflows Watcher::read_ref(const std::string& ref) {
  if (!ref.empty() && !git::is_ref_name(ref))
    throw InvalidInput(cat(quote(ref), " is no branch or tag"));
  const Instant asked = now();
  ask_to_fetch();
  {
    std::unique_lock lock(mutex_);
    // While a fetch that one caller has given up on is still to come, no other waits for it.
    if (fetched_as_of_ >= given_up_on_ &&
        !fetched_.wait_for(lock, std::chrono::duration<double>(kFetchWaitSeconds),
                           [&] { return fetched_as_of_ >= asked; }))
      given_up_on_ = asked;
  }
  const auto full = mirror_.find_ref(ref.empty() ? "refs/heads/" + mirror_.default_branch() : ref);
  if (full.empty() && ref.empty()) return {};
  if (full.empty()) throw InvalidInput(cat(repository_.name, " has no branch or tag ", quote(ref)));
  const auto folder = cat(mirror_.root(), "/.git/heddle-workflows-", ::gettid());
  auto rows =
      Catalog::read(mirror_, mirror_.commit_of(full), folder, repository_).rows(repository_);
  remove_tree(folder);
  return {ref.empty() ? "" : full, std::move(rows)};
}

void Watcher::fetch() {
  pushes_.examine(mirror_.fetch_refs(token_.value()));
  mirror_.learn_default_branch(token_.value());
}

void Watcher::read_default_branch() {
  const auto branch = mirror_.default_branch();
  const auto commit = mirror_.commit_of("refs/heads/" + branch);
  if (commit.empty() && !failures_.contains("fetch"))
    throw Error("the remote has no default branch yet, from which schedules and dispatches run");
  if (commit.empty() || commit == commit_) return;
  Catalog catalog;
  try {
    catalog =
        Catalog::read(mirror_, commit, mirror_.root() + "/.git/heddle-workflows", repository_);
  } catch (const InvalidInput&) {
    throw;  // The commit is at fault, and not the mirror.
  } catch (const Error&) {
    if (mirror_.discard_if_damaged()) fetch_at_ = now();
    throw;
  }
  DefaultBranch fresh{branch, catalog.rows(repository_), catalog.warnings(repository_)};
  if (fresh.workflows.empty())
    fresh.troubles.push_back(cat(printable(branch), " has no workflow that is served"));
  // A schedule that is new must not fire for the time before it was there.
  if (!commit_.empty()) marks_.save();
  commit_ = commit;

  const auto in_words = [](const DefaultBranch& known) {
    auto lines = known.troubles;
    for (const auto& row : known.workflows) lines.push_back(describe_row(row));
    return lines;
  };
  const std::scoped_lock lock(mutex_);
  if (const auto lines = in_words(fresh); lines != in_words(facts_)) {
    for (const auto& line : lines) log(cat(repository_.name, ": ", line));
  }
  facts_ = std::move(fresh);
}

// When the clock goes back, schedules go on from there. A tick that has run already, such as one in
// the hour that a time zone repeats, has the same id as before, and so does not run twice.
void Watcher::fire_schedules() {
  const double time = schedule_time();
  if (time < marks_.scheduled_until) {
    marks_.scheduled_until = time;
    marks_.save();
  }
  if (commit_.empty() || time <= marks_.scheduled_until) return;
  bool has_fired = false;
  for (const auto& row : facts_.workflows) {
    for (std::size_t at = 0; at < row.crons.size(); ++at) {
      const auto& cron = row.crons[at];
      const auto& zone = row.time_zones[at];
      const auto tick = workflow::Cron(cron).latest_tick(
          time_zones_.local_time(zone, static_cast<std::int64_t>(marks_.scheduled_until)),
          time_zones_.local_time(zone, static_cast<std::int64_t>(time)));
      if (!tick) continue;
      submit({.event = ServedEvent::schedule, .title = cron, .workflow = row.file},
             cat("schedule ", *tick, ' ', cron, ' ', row.file, zone),
             expr::Object{{"schedule", cron}});
      has_fired = true;
    }
  }
  marks_.scheduled_until = time;
  if (has_fired) marks_.save();
}

std::string Watcher::submit(Task task, std::string_view identity, const expr::Value& payload) {
  auto id = task.id = task_id(repository_.name, identity);
  task.repository = repository_.name;
  task.received = wall_time();
  task.from_dependabot |= is_from_dependabot(task, payload);
  if (!accept_task(task, expr::to_json(payload))) return id;
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  static_cast<void>(write_all(wake_, "!"));
  return id;
}

}  // namespace heddle::server
