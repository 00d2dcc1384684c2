#include "server/queue/watcher.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "job/disk/disk_space.h"
#include "protocol/codec.h"
#include "run/sources/repository.h"
#include "server/github/dependabot.h"
#include "server/queue/catalog.h"
#include "server/queue/event_order.h"
#include "server/state/log.h"
#include "server/state/task_store.h"
#include "support/base/units.h"
#include "support/os/files.h"
#include "workflow/model/cron.h"

namespace heddle::server {
namespace {

constexpr double kRoundSeconds = 0.5;
/// Without polling, for a push to the default branch whose webhook was lost.
constexpr double kRefreshSeconds = 900;
constexpr double kPollRetrySeconds = 15;
constexpr double kTokenSeconds = 300;
constexpr double kFetchWaitSeconds = 5;
/// A push that has had no delivery by then is taken to be lost.
constexpr double kDeliveryWaitSeconds = 600;
constexpr double kHour = 3600;
constexpr double kDay = 24 * kHour;
constexpr double kCentury = 36'500 * kDay;
/// GitHub redelivers for three days at most.
constexpr double kLeastMemorySeconds = 7 * kDay;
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
                 Token& token, std::string runs_folder, int wake)
    : settings_(settings),
      repository_(repository),
      token_(token),
      runs_folder_(std::move(runs_folder)),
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

Watcher::RepositoryFacts Watcher::facts() const {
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
      must_look_ = true;
      const std::scoped_lock lock(mutex_);
      fetched_as_of_ = start;
      fetched_.notify_all();
    }
    if (must_look_.exchange(false)) attempt("look", [&] { look_at_default_branch(); });
    attempt("missing", [&] { submit_missing_pushes(); });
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
    log(cat(repository_.name, ": ", why));
  failures_.erase(name);
  if (!why.empty()) failures_[name] = why;
  return why.empty();
}

Watcher::RefWorkflows Watcher::read_ref(const std::string& ref) {
  if (!ref.empty() && !is_ref_name(ref))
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
  auto refs = mirror_.fetch_refs(token_.value());
  if (repository_.poll_seconds > 0) {
    poll_refs(std::move(refs));
  } else {
    note_missing_pushes(refs);
  }
  mirror_.learn_default_branch(token_.value());
}

// A crash before the marks are saved finds the same changes again, whose tasks have the same ids.
void Watcher::poll_refs(StringMap refs) {
  if (refs == marks_.refs) return;
  // The first poll only learns where things stand.
  const auto known = marks_.refs.value_or(refs);
  for (const auto& [ref, object] : refs) {
    if (const auto before = lookup(known, ref); before != object)
      submit_push(ref, before, object, cat("poll ", marks_.generation, ' ', ref, ' ', object));
  }
  marks_.refs = std::move(refs);
  ++marks_.generation;
  save_marks();
}

// GitHub does not repeat a delivery that has failed. Only a branch that has had a push counts,
// since the webhook may not be for pushes, and GitHub sends none for many tags at once.
void Watcher::note_missing_pushes(const StringMap& refs) {
  auto earlier = std::exchange(missing_pushes_, {});
  for (const auto& [ref, object] : refs) {
    const auto newest = ref.starts_with("refs/heads/") ? newest_push(repository_.name, ref) : "";
    if (newest.empty() || newest == object) continue;
    missing_pushes_[ref] =
        earlier[ref].first == object ? earlier[ref] : std::pair(object, schedule_time());
  }
}

void Watcher::submit_missing_pushes() {
  for (const auto& [ref, missing] : std::map(missing_pushes_)) {
    const auto& [commit, since] = missing;
    if (schedule_time() < since + kDeliveryWaitSeconds) continue;
    if (mirror_.commit_of(ref) == commit &&
        !was_push_delivered({.repository = repository_.name, .ref = ref, .commit = commit}))
      submit_push(ref, newest_push(repository_.name, ref), commit,
                  cat("missed ", ref, ' ', commit));
    missing_pushes_.erase(ref);
  }
}

void Watcher::submit_push(const std::string& ref, const std::string& before,
                          const std::string& object, std::string_view identity) {
  // A tag can name a tree or a file. For a branch, a failure here has the next poll try again.
  if (ref.starts_with("refs/tags/") && mirror_.commit_of(object).empty()) return;
  plan::RepositoryFacts facts;
  sources::read_commit(mirror_.root(), object, facts);
  // Dependabot can be told to separate the parts of a branch's name by other than slashes.
  const bool is_dependabots =
      facts.author_name == kDependabot && ref.starts_with("refs/heads/dependabot");
  submit({.event = "push",
          .title = std::string(first_line(facts.message)),
          .ref = ref,
          .commit = object,
          .from_dependabot = is_dependabots},
         identity,
         expr::Object{{"ref", ref},
                      {"before", before.empty() ? std::string(object.size(), '0') : before},
                      {"created", before.empty()}});
}

void Watcher::look_at_default_branch() {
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
    throw;  // the fault is the commit's
  } catch (const Error&) {
    if (mirror_.discard_if_damaged()) fetch_at_ = now();
    throw;
  }
  RepositoryFacts fresh{branch, catalog.rows(repository_), catalog.warnings(repository_)};
  if (fresh.workflows.empty())
    fresh.troubles.push_back(cat(printable(branch), " has no workflow that is served"));
  // A schedule that is new must not fire for the time before it was there.
  if (!commit_.empty()) save_marks();
  commit_ = commit;

  const auto in_words = [](const RepositoryFacts& known) {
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

// When the clock goes back, schedules go on from there. A tick that has run already, as one of the
// hour that a time zone repeats, has the same id as before, and so does not run twice.
void Watcher::fire_schedules() {
  const double time = schedule_time();
  if (time < marks_.scheduled_until) {
    marks_.scheduled_until = time;
    save_marks();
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
      submit({.event = "schedule", .title = cron, .workflow = row.file},
             cat("schedule ", *tick, ' ', cron, ' ', row.file, zone),
             expr::Object{{"schedule", cron}});
      has_fired = true;
    }
  }
  marks_.scheduled_until = time;
  if (has_fired) save_marks();
}

// After a jump ahead everything looks old. A clock that is wrong is put right well within a day.
bool Watcher::is_clock_trusted() {
  const double offset = wall_time() - now();
  if (offset - std::exchange(clock_offset_, offset) > kDay) clock_jumped_at_ = now();
  return now() > clock_jumped_at_ + kDay;
}

// In a process of its own, so that the history's size does not become the server's.
void Watcher::prune() {
  const Instant start = now();
  must_prune_ = false;
  const double max_age = is_clock_trusted() ? settings_.max_age : kCentury;
  const bool is_disk_short = job::is_disk_full(mirror_.root());
  if (start >= prune_at_ || is_disk_short) {
    prune_at_ = start + kHour;
    forget_old_tasks(std::max(max_age, kLeastMemorySeconds));
    empty_unserved_mirrors(settings_, is_disk_short ? kHour : max_age);
    if (!commit_.empty()) mirror_.prune(runs_folder_, max_age, is_disk_short);
  }
  if (commit_.empty()) return;
  auto command = own_command("gc");
  command.argv.insert(
      command.argv.end(),
      {"-C", mirror_.root(), "--keep", "1", "--runs-only", "--older-than",
       with_decimals(max_age, 3) + 's', "--max-size", cat((settings_.max_size / 1024) + 1, "KiB")});
  const auto result = capture_within(command, kHour, mirror_.give_up);
  prune_not_before_ = now() + ((now() - start) / kPruningShare);
  if (result && result->exit_code != 0)
    throw Error("cannot remove old runs: " + printable(first_line(result->err)));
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

void Watcher::save_marks() const {
  write_durably(marks_path(), protocol::pack(marks_));
}

}  // namespace heddle::server
