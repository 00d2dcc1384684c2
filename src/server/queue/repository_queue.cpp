#include "server/queue/repository_queue.h"

#include <algorithm>
#include <array>
#include <set>

#include "run/setup/run_choice.h"
#include "server/queue/run_notes.h"
#include "server/state/log.h"
#include "server/state/task_store.h"

namespace heddle::server {
namespace {

/// How often journals and locks are looked at.
constexpr double kLookSeconds = 0.05;
constexpr double kIdleLookSeconds = 0.5;
constexpr double kRetrySeconds = 5;

}  // namespace

RepositoryQueue::RepositoryQueue(Setting setting, Token& token, RateLimit& limit)
    : setting_(std::move(setting)),
      token_(token),
      runs_folder_(
          run::runs_folder({.root = ServedMirror(setting_.settings, repository()).root()})),
      watcher_(setting_.settings, repository(), token, runs_folder_, setting_.wake) {
  if (repository().token)
    poster_.emplace(
        StatusPoster::Setting{repository().name, setting_.settings.github_api, setting_.public_url},
        token, limit);
  try {
    const auto mark = ServedMirror(setting_.settings, repository()).root() + "/has-successors";
    if (exists(mark)) return;
    add_missing_successors(runs_folder_);
    write_file(mark, "");
  } catch (const Error& error) {
    log(cat(repository().name, ": ", error.what()));  // the next server tries again
  }
}

void RepositoryQueue::take(Task task, bool is_new) {
  totals_.events += is_new ? 1 : 0;
  const auto older = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& entry) {
    return entry.task.received <= task.received;
  });
  const double since = task.received;
  // Whether one that was left has a runner, and how far that came, is found as for any other.
  auto& entry = *entries_.insert(
      older.base(), {std::move(task), {}, is_new ? State::queued : State::starting, since});
  if (!is_new) entry.stop = read_stop(entry.task.id);
}

void RepositoryQueue::advance(bool may_start) {
  for (auto& task : watcher_.take_tasks()) take(std::move(task), true);
  std::string trouble;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const Error& error) {
      // As on a full disk. The task is still where it was, and the others go on.
      if (trouble.empty()) trouble = error.what();
    }
  };
  for (auto& entry : entries_) attempt([&] { step(entry); });
  if (may_start) attempt([&] { start_next(); });
  attempt([&] { retire_finished(); });
  if (std::exchange(trouble_, trouble) != trouble && !trouble.empty())
    log(cat(repository().name, ": ", trouble));
}

// A label that waits for the API to say who may approve holds up only its own pull request.
RepositoryQueue::Entry* RepositoryQueue::next_in_line() {
  std::set<int> waiting;
  for (auto& entry : entries_) {
    if (entry.state != State::queued || waiting.contains(entry.task.pull_request)) continue;
    if (now() >= entry.not_before) return &entry;
    if (!entry.task.may_approve) break;
    waiting.insert(entry.task.pull_request);
  }
  return nullptr;
}

void RepositoryQueue::start_next() {
  auto* next = next_in_line();
  if (next == nullptr || std::ranges::count(entries_, State::starting, &Entry::state) > 0) return;
  next->not_before = now() + kRetrySeconds;
  start(*next);
}

// A task stays while an older one of its commit goes on, whose statuses must not replace its own.
void RepositoryQueue::retire_finished() {
  std::set<std::string> open_commits;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    if (entry->state != State::reporting || open_commits.contains(entry->outcome.commit) ||
        (poster_ && !poster_->has_settled(entry->ticket))) {
      if (entry->outcome.has_begun) open_commits.insert(entry->outcome.commit);
      ++entry;
      continue;
    }
    retire_task(entry->task.id, entry->outcome);
    setting_.on_done({std::move(entry->task), std::move(entry->outcome), "done"});
    entry = entries_.erase(entry);
  }
}

int RepositoryQueue::descriptor() const {
  const auto starting = std::ranges::find_if(
      entries_, [](const Entry& entry) { return static_cast<bool>(entry.line); });
  return starting == entries_.end() ? -1 : starting->line.get();
}

Instant RepositoryQueue::deadline() const {
  Instant deadline = kNever;
  for (const auto& entry : entries_) {
    if (entry.state == State::held) continue;
    const bool is_idle = entry.only_waits() || (entry.state == State::reporting &&
                                                (!poster_ || poster_->has_settled(entry.ticket)));
    if (!is_idle) return now() + kLookSeconds;
    deadline = now() + kIdleLookSeconds;
  }
  return deadline;
}

std::size_t RepositoryQueue::running() const {
  return static_cast<std::size_t>(std::ranges::count_if(entries_, &Entry::has_runner));
}

std::size_t RepositoryQueue::working() const {
  return running() - static_cast<std::size_t>(std::ranges::count_if(entries_, &Entry::only_waits));
}

RepositoryQueue::Entry* RepositoryQueue::find(const std::string& id) {
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.task.id == id; });
  return found == entries_.end() ? nullptr : &*found;
}

std::string RepositoryQueue::submit(Task task, std::string_view payload,
                                    std::string_view identity) {
  auto id = task.id = task_id(task.repository, identity);
  task.may_approve = false;
  if (!accept_task(task, payload)) return id;
  const int predecessor = task.reruns;
  take(std::move(task), true);
  if (predecessor != 0) write_successor(cat(runs_folder_, '/', predecessor), {id});
  return id;
}

RepositoryRow RepositoryQueue::describe() const {
  auto known = watcher_.facts();
  known.troubles.push_back(trouble_);
  known.troubles.push_back(poster_ ? poster_->trouble() : "");
  std::erase(known.troubles, "");
  return {repository().name,
          cat(setting_.settings.server_url(), '/', repository().name),
          runs_folder_,
          std::move(known.default_branch),
          std::move(known.workflows),
          std::move(known.troubles),
          poster_ ? poster_->unsent() : 0,
          totals_,
          repository().is_public};
}

void RepositoryQueue::list_tasks(std::vector<TaskRow>& into) const {
  constexpr std::array<const char*, 5> kNames = {"queued", "awaiting-approval", "starting",
                                                 "running", "reporting"};
  for (const auto& entry : entries_) {
    const auto state = entry.only_waits() ? State::held : entry.state;
    into.push_back({entry.task, entry.outcome, kNames.at(static_cast<std::size_t>(state)),
                    entry.is_cancelling(), entry.waiting_jobs()});
  }
}

}  // namespace heddle::server
