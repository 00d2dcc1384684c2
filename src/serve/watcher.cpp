#include "serve/watcher.h"

#include <algorithm>
#include <chrono>

#include "base/files.h"
#include "base/units.h"
#include "protocol/codec.h"
#include "serve/catalog.h"
#include "serve/inbox.h"
#include "serve/say.h"
#include "sources/repository.h"
#include "workflow/cron.h"

namespace heddle::serve {
namespace {

constexpr double kRoundSeconds = 0.5;
/// Without polling, for a push to the default branch whose webhook was lost.
constexpr double kRefreshSeconds = 900;
constexpr double kPollRetrySeconds = 15;
constexpr double kTokenSeconds = 300;
constexpr double kHour = 3600;
/// GitHub redelivers for three days at most.
constexpr double kLeastMemorySeconds = 7 * 24 * kHour;
/// Removing old runs takes at most this share of the time.
constexpr double kPruningShare = 0.01;

/// The time that schedules go by. For trying them out, a file can hold it.
double schedule_time() {
  const auto file = get_variable("HEDDLE_CLOCK_FILE");
  if (file.empty()) return wall_time();
  const auto seconds = parse_unsigned(read_attribute(file));
  if (!seconds) throw Error(cat("HEDDLE_CLOCK_FILE: ", file, " must hold the seconds since 1970"));
  return static_cast<double>(*seconds);
}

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
                 Token& token, int wake)
    : settings_(settings),
      repository_(repository),
      token_(token),
      wake_(wake),
      mirror_(settings, repository),
      token_at_(now() + kTokenSeconds) {
  mirror_.give_up = [this] { return is_stopping_.load(); };
  make_directories(mirror_.root(), kPrivateFolder);
  try {
    if (exists(marks_path()))
      marks_ = protocol::unpack<Marks>(read_file(marks_path(), 256 * kMebibyte));
    if (marks_.format > kTaskFormat) throw Error("a newer heddle wrote it");
  } catch (const Error& error) {
    throw InvalidInput(cat("cannot read ", marks_path(), ": ", error.what(),
                           "; without it, polls and schedules start from now"));
  }
  if (marks_.scheduled_until == 0) {
    marks_.scheduled_until = schedule_time();
    save_marks();
  }
  // Should it be polled again, what webhooks have run meanwhile must not be news.
  if (marks_.refs && repository.poll_seconds == 0) {
    marks_.refs.reset();
    save_marks();
  }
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

Watcher::Knowledge Watcher::knowledge() const {
  const std::scoped_lock lock(mutex_);
  auto known = knowledge_;
  for (const auto& [duty, why] : failures_) known.troubles.push_back(why);
  return known;
}

std::vector<Task> Watcher::take_tasks() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(tasks_, {});
}

void Watcher::ask_to_fetch() {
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
      const bool has_fetched = attempt("fetch", [&] { fetch(); });
      fetch_at_ = now() + (has_fetched ? interval : std::min(interval, kPollRetrySeconds));
      must_look_ = true;
    }
    if (must_look_.exchange(false)) attempt("look", [&] { look_at_default_branch(); });
    attempt("schedule", [&] { fire_schedules(); });
    if (now() >= prune_at_ || (now() >= prune_not_before_ && must_prune_))
      attempt("prune", [&] { prune(); });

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
    say(cat(repository_.name, ": ", why));
  failures_.erase(name);
  if (!why.empty()) failures_[name] = why;
  return why.empty();
}

void Watcher::fetch() {
  mirror_.fetch(token_.value(), 0);
  if (repository_.poll_seconds > 0) poll_refs();
  mirror_.learn_default_branch(token_.value());
}

// A crash before the marks are saved finds the same changes again, whose tasks have the same ids.
void Watcher::poll_refs() {
  auto refs = mirror_.refs();
  if (refs == marks_.refs) return;
  // The first poll only learns where things stand.
  const auto known = marks_.refs.value_or(refs);
  for (const auto& [ref, object] : refs) {
    const auto before = lookup(known, ref);
    if (before == object || mirror_.commit_of(object).empty()) continue;
    plan::RepositoryFacts facts;
    sources::read_commit(mirror_.root(), object, facts);
    submit({.event = "push",
            .title = std::string(first_line(facts.message)),
            .ref = ref,
            .commit = object},
           cat("poll ", marks_.generation, ' ', ref, ' ', object),
           expr::Object{{"ref", ref},
                        {"before", before.empty() ? std::string(object.size(), '0') : before},
                        {"created", before.empty()}});
  }
  marks_.refs = std::move(refs);
  ++marks_.generation;
  save_marks();
}

void Watcher::look_at_default_branch() {
  const auto branch = mirror_.default_branch();
  const auto commit = mirror_.commit_of("refs/heads/" + branch);
  if (commit.empty() && !failures_.contains("fetch"))
    throw Error("the remote has no default branch yet, from which schedules and dispatches run");
  if (commit.empty() || commit == commit_) return;
  const auto folder = mirror_.root() + "/.git/heddle-workflows";
  mirror_.export_workflows(commit, folder);
  const auto catalog = Catalog::read(folder, repository_);
  Knowledge fresh{branch, catalog.rows(repository_), catalog.warnings(repository_)};
  if (fresh.workflows.empty())
    fresh.troubles.push_back(cat(printable(branch), " has no workflow that is served"));
  // A schedule that is new must not fire for the time before it was there.
  if (!commit_.empty()) save_marks();
  commit_ = commit;

  const auto in_words = [](const Knowledge& known) {
    auto lines = known.troubles;
    for (const auto& row : known.workflows) lines.push_back(describe_row(row));
    return lines;
  };
  const std::scoped_lock lock(mutex_);
  if (const auto lines = in_words(fresh); lines != in_words(knowledge_)) {
    for (const auto& line : lines) say(cat(repository_.name, ": ", line));
  }
  knowledge_ = std::move(fresh);
}

void Watcher::fire_schedules() {
  const double time = schedule_time();
  if (commit_.empty() || time <= marks_.scheduled_until) return;
  bool has_fired = false;
  for (const auto& row : knowledge_.workflows) {
    for (const auto& cron : row.crons) {
      const auto tick = workflow::Cron(cron).latest_tick(
          static_cast<std::int64_t>(marks_.scheduled_until), static_cast<std::int64_t>(time));
      if (!tick) continue;
      submit({.event = "schedule", .title = cron, .workflow = row.file},
             cat("schedule ", *tick, ' ', cron, ' ', row.file), expr::Object{{"schedule", cron}});
      has_fired = true;
    }
  }
  marks_.scheduled_until = time;
  if (has_fired) save_marks();
}

// In a process of its own, so that the history's size does not become the server's.
void Watcher::prune() {
  const Instant start = now();
  must_prune_ = false;
  if (start >= prune_at_) {
    prune_at_ = start + kHour;
    forget_old_tasks(std::max(settings_.max_age, kLeastMemorySeconds));
    if (!commit_.empty()) mirror_.tidy();
  }
  if (commit_.empty()) return;
  auto command = own_command("gc");
  command.argv.insert(command.argv.end(),
                      {"-C", mirror_.root(), "--keep", "1", "--runs-only", "--older-than",
                       with_decimals(settings_.max_age, 3) + 's', "--max-size",
                       cat((settings_.max_size / 1024) + 1, "KiB")});
  const auto result = capture_within(command, kHour, mirror_.give_up);
  prune_not_before_ = now() + ((now() - start) / kPruningShare);
  if (result && result->exit_code != 0)
    throw Error("cannot remove old runs: " + printable(first_line(result->err)));
}

void Watcher::submit(Task task, std::string_view identity, const expr::Value& payload) {
  task.id = task_id(repository_.name, identity);
  task.repository = repository_.name;
  task.received = wall_time();
  if (!accept_task(task, expr::to_json(payload))) return;
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  static_cast<void>(write_all(wake_, "!"));
}

void Watcher::save_marks() const {
  write_durably(marks_path(), protocol::pack(marks_));
}

}  // namespace heddle::serve
