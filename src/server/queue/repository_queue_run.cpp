#include <fcntl.h>

#include <algorithm>
#include <cmath>

#include "protocol/channel.h"
#include "protocol/codec.h"
#include "server/queue/repository_queue.h"
#include "server/queue/task_process.h"
#include "server/state/log.h"
#include "server/state/task_store.h"
#include "support/os/files.h"
#include "support/os/sockets.h"
#include "workflow/plan/event.h"

namespace heddle::server {
namespace {

constexpr int kMostCrashes = 3;
constexpr double kFirstPause = 1;
constexpr double kLongestPause = 60;
/// How long a task waits for a remote that cannot be reached, and with it all later ones.
constexpr double kTimeoutSeconds = 6 * 3600;
/// As on GitHub. Or else each deployment that nobody wants would keep its processes for ever.
constexpr double kLongestApprovalWait = 30 * 86'400;

std::string errors_path(const Task& task) {
  return folder_of_task(task.id) + "/errors";
}

std::string name_of(const Task& task) {
  return cat(task.repository, ": ", task.event, task.action.empty() ? "" : " ", task.action,
             task.pull_request != 0 ? cat(" #", task.pull_request)
                                    : cat(task.ref.empty() ? "" : " ", plan::short_ref(task.ref)));
}

bool has_record(const std::string& run_folder) {
  try {
    return history::JournalReader(run_folder).next().has_value();
  } catch (const Error&) {
    return false;
  }
}

std::string fault_of(const history::RunView& view) {
  if (view.conclusion() == history::Status::lost)
    return "the run was interrupted; rerun it from the dashboard";
  const bool leaks = !std::ranges::all_of(view.instances, &history::InstanceRow::is_stopped);
  return leaks ? "an instance may still be running; run \"heddle recover\"" : "";
}

}  // namespace

void RepositoryQueue::step(Entry& entry) {
  const bool waits = entry.state == State::queued || entry.state == State::held;
  if (waits && entry.stop.wanted > 0) {
    conclude(entry, verdict::kCancelled, "it was cancelled before it began");
  } else if (entry.state == State::held && is_replaced(entry)) {
    conclude(entry, verdict::kIdle, "the pull request has moved on, or is closed");
  } else if (entry.has_runner()) {
    follow(entry);
  }
}

void RepositoryQueue::start(Entry& entry) {
  const Fd lock = lock_task(entry.task.id);
  if (lock) {
    write_outcome(entry.task.id, entry.outcome = {.workflows = entry.outcome.workflows,
                                                  .action = entry.outcome.action});
    auto [ours, theirs] = SocketPair::open();
    protocol::Channel channel(ours.get(), ours.get());
    channel.send(protocol::FrameType::job,
                 protocol::pack(TaskOrder{entry.task.id, setting_.config_file, token_.value()}));
    channel.flush();
    auto command = own_command("task-process");
    command.environment = setting_.environment;
    command.directory = "/";
    const Fd errors = open_file(errors_path(entry.task), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    setting_.on_child(
        spawn(command, {lock.get(), theirs.get(), errors.get()}, Grouping::own_session));
    entry.line = std::move(ours);
    ++entry.failures;
  }
  entry.state = State::starting;
}

// The lock is looked at first: once it is free, the files say all that they ever will.
void RepositoryQueue::follow(Entry& entry) {
  if (entry.line && is_readable(entry.line.get())) entry.line.close();
  const Fd lock = lock_task(entry.task.id);
  if (lock) entry.line.close();
  auto& outcome = entry.outcome;
  if (entry.state == State::starting || lock) outcome = read_outcome(entry.task.id);
  const auto folder = folder_of_run(entry);
  outcome.has_begun |= lock && outcome.run != 0 && has_record(folder);

  if (outcome.has_begun) {
    read_journal(entry, static_cast<bool>(lock));
    if (lock) end_run(entry);
  } else if (lock) {
    if (outcome.run != 0) remove_tree(folder);
    outcome.run = 0;
    end_without_run(entry);
  }
  if (lock) return;
  if (entry.tail && entry.only_waits() && now() > entry.tail->news_at() + kLongestApprovalWait)
    ask_to_stop(entry, 1, false);
  send_stop(entry);
}

void RepositoryQueue::read_journal(Entry& entry, bool is_over) {
  auto& outcome = entry.outcome;
  const bool is_first = std::exchange(entry.state, State::running) == State::starting;
  try {
    if (is_first)
      entry.tail.emplace(folder_of_run(entry), entry.task, repository().posts_skipped,
                         outcome.expanding);
    if (entry.tail) {
      auto statuses =
          entry.tail->advance(outcome.commit, is_over, !is_first || entry.failures > 0, totals_);
      // Its jobs will wait again in the next attempt, and so stay pending.
      if (!entry.tail->only_waits() || !entry.is_to_resume()) report(entry, std::move(statuses));
    }
  } catch (const Error& error) {
    log(cat(name_of(entry.task), ": ", error.what()));
    entry.tail.reset();
  }
  // After the jobs are pending, or else an approval alone would make the commit green.
  if (is_first) report_outcome(entry);
  if (!is_first || !entry.tail) return;
  log(cat(name_of(entry.task), ": run ", outcome.run, " has begun"));
  totals_.event_wait_seconds += std::max(0.0, entry.tail->view().start_time - entry.ready_since);
  ++totals_.event_waits;
  if (entry.task.event == "push") watcher_.ask_to_look();
}

void RepositoryQueue::end_run(Entry& entry) {
  const auto conclusion =
      entry.tail ? entry.tail->view().conclusion() : history::Status::unreadable;
  // First, so that the run's end is come to again if the next attempt cannot be stored.
  if (entry.is_to_resume()) resume(entry);
  entry.outcome.verdict.clear();
  entry.outcome.note = entry.tail ? fault_of(entry.tail->view()) : "its journal cannot be read";
  if (conclusion == history::Status::lost && entry.is_to_resume()) entry.outcome.note.clear();
  log(cat(name_of(entry.task), ": run ", entry.outcome.run, ": ", history::name_of(conclusion)));
  ++totals_.runs[std::string(history::name_of(conclusion))];
  if (conclusion == history::Status::lost) setting_.on_loss();
  report_outcome(entry);
  entry.state = State::reporting;
  entry.tail.reset();
  watcher_.ask_to_prune();
}

void RepositoryQueue::end_without_run(Entry& entry) {
  const auto [verdict, note] = std::pair(entry.outcome.verdict, entry.outcome.note);
  const auto queue_again = [&](double pause) {
    entry.state = State::queued;
    entry.not_before = now() + pause;
    if (entry.stop.wanted == 0) return;
    entry.stop = {.wanted = entry.stop.resumes_later ? 0 : 1};
    save_stop(entry);
  };
  if (verdict == verdict::kApproved || verdict == verdict::kHeld) take_over_waiting(entry);
  if (verdict == verdict::kApproved || (verdict == verdict::kHeld && is_approved(entry.task))) {
    queue_again(0);
    release_approved();
  } else if (verdict == verdict::kHeld) {
    const bool knows_workflows = !entry.outcome.workflows.empty();
    queue_again(0);
    if (!knows_workflows) return;  // it was stored without them, and its runner finds them
    entry.state = State::held;
    entry.was_held = true;
    log(cat(name_of(entry.task), ": waits for approval", note.empty() ? "" : "; ", note));
    report_outcome(entry);
  } else if (verdict == verdict::kUnreachable) {
    if (entry.failures == 1) log(cat(name_of(entry.task), ": ", note, "; it is tried again"));
    queue_again(std::min(std::ldexp(kFirstPause, std::min(entry.failures, 8) - 1), kLongestPause));
    // After a long stop it gets some tries all the same.
    if (wall_time() - entry.ready_since > kTimeoutSeconds && entry.failures > 8)
      conclude(entry, verdict::kFailed, note);
  } else if (!verdict.empty()) {
    conclude(entry, verdict, note);
  } else if (entry.failures < kMostCrashes || entry.stop.wanted > 0) {
    queue_again(0);
  } else {
    conclude(entry, verdict::kFailed,
             "its runner keeps dying: " +
                 printable(first_line(read_attribute(errors_path(entry.task)))));
  }
}

void RepositoryQueue::conclude(Entry& entry, std::string_view verdict, std::string note) {
  auto outcome = entry.outcome;
  outcome.verdict = verdict;
  outcome.note = std::move(note);
  outcome.was_held |= entry.was_held;
  write_outcome(entry.task.id, outcome);
  entry.outcome = std::move(outcome);
  entry.state = State::reporting;
  log(cat(name_of(entry.task), ": no run: ", entry.outcome.note));
  report_outcome(entry);
  if (entry.task.event == "push") watcher_.ask_to_look();
}

// Of two tasks on one commit, the newer has the last word on a context.
void RepositoryQueue::report(Entry& entry, std::vector<CommitStatus> statuses) {
  if (!poster_) return;
  for (auto& status : statuses) {
    const auto key = cat(status.commit, ' ', status.context);
    const bool is_outdated = std::ranges::any_of(entries_, [&](const Entry& other) {
      return other.task.received > entry.task.received && other.posted.contains(key) &&
             other.outcome.has_begun;
    });
    const auto news = cat(status.state, ' ', status.description);
    if (is_outdated || std::exchange(entry.posted[key], news) == news) continue;
    entry.ticket = poster_->post(std::move(status));
  }
}

void RepositoryQueue::report_outcome(Entry& entry) {
  report(entry, statuses_of_task(entry.task, entry.outcome));
  try {
    note_errors(entry.task, entry.outcome);
  } catch (const Error& error) {
    log(cat(name_of(entry.task), ": ", error.what()));  // the dashboard can still clear them
  }
}

}  // namespace heddle::server
