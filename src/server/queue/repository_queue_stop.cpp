// Cancelling a task, and resuming what the server's own stop has cancelled.

#include <algorithm>
#include <csignal>

#include "server/queue/repository_queue.h"
#include "server/state/log.h"
#include "support/os/process_tree.h"

namespace heddle::server {

bool RepositoryQueue::Entry::is_cancelling() const {
  return state != State::reporting && (stop.wanted > 0 || (tail && tail->cancels() > 0));
}

// A run that only waited for approval has had nothing cut off, so it can go on after a power cut.
bool RepositoryQueue::Entry::is_to_resume() const {
  if (!tail) return false;
  const auto conclusion = tail->view().conclusion();
  if (conclusion == history::Status::lost)
    return tail->only_waits() && (stop.resumes_later || !is_cancelling());
  return stop.resumes_later &&
         (conclusion == history::Status::running || conclusion == history::Status::cancelled);
}

bool RepositoryQueue::cancel(const std::string& id, bool is_forced) {
  auto* entry = find(id);
  if (entry == nullptr) return false;
  if (entry->state == State::reporting) throw InvalidInput("it has ended already");
  if (is_forced && !entry->is_cancelling())
    throw InvalidInput("cancel it first; a forced stop is for a clean-up that does not end");
  ask_to_stop(*entry, is_forced ? 2 : 1, false);
  step(*entry);
  return true;
}

void RepositoryQueue::cancel_merge_group(const Task& destroyed) {
  for (auto& entry : entries_) {
    if (entry.task.event == destroyed.event && entry.task.commit == destroyed.commit &&
        entry.task.ref == destroyed.ref && entry.state != State::reporting)
      ask_to_stop(entry, 1, false);
  }
}

void RepositoryQueue::wind_down() {
  for (auto& entry : entries_) {
    if (!entry.has_runner() || entry.is_cancelling()) continue;
    ask_to_stop(entry, 1, !entry.tail || !entry.tail->view().cancelled);
  }
}

void RepositoryQueue::ask_to_stop(Entry& entry, int signals, bool resumes_later) {
  entry.stop.wanted = std::max(entry.stop.wanted, signals);
  entry.stop.resumes_later = resumes_later;
  save_stop(entry);
}

// A full disk must not keep a run from being cancelled.
void RepositoryQueue::save_stop(const Entry& entry) {
  try {
    write_stop(entry.task.id, entry.stop);
  } catch (const Error& error) {
    log(cat(entry.task.repository, ": ", error.what()));
  }
}

// To a run, a second TERM is a forced stop, but only if it does not closely follow the first.
void RepositoryQueue::send_stop(Entry& entry) {
  auto& stop = entry.stop;
  const auto& runner = entry.outcome.runner;
  if (entry.tail) stop.sent = std::max(stop.sent, entry.tail->cancels());
  if (runner.pid == 0 || stop.sent >= stop.wanted) return;
  if (stop.sent > 0 && entry.tail && !entry.tail->is_ready_for_forced_stop()) return;
  send_signal({.pid = runner.pid, .start_time = runner.start_time}, SIGTERM);
  ++stop.sent;
  save_stop(entry);
}

// The id is the same each time, since a later server may come to the end of this run again.
void RepositoryQueue::resume(const Entry& entry) {
  if (successor_of_run(folder_of_run(entry))) return;
  auto rest = entry.task;
  rest.reruns = entry.outcome.run;
  rest.failed_only = true;
  rest.received += 0.0001;
  static_cast<void>(
      submit(std::move(rest), read_payload(entry.task.id), "resume " + entry.task.id));
}

}  // namespace heddle::server
