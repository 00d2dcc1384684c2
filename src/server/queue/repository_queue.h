#pragma once

#include <functional>
#include <list>
#include <set>

#include "server/github/status_poster.h"
#include "server/queue/run_tail.h"
#include "server/queue/watcher.h"
#include "server/state/task_store.h"

namespace heddle::server {

/// One repository's tasks, from their acceptance until their last status is posted. They start one
/// at a time and in their order, so that a newer one cancels an older one and never the reverse.
class RepositoryQueue {
 public:
  struct Setting {
    const config::ServeSettings& settings;
    const config::ServedRepository& repository;
    std::string config_file;
    std::string public_url;
    /// For runners.
    StringMap environment;
    /// As for a `Watcher`.
    int wake;
    /// Gets each child process, to reap it.
    std::function<void(pid_t)> on_child;
    std::function<void(TaskRow)> on_done;
    /// A run has died, and may have left something.
    std::function<void()> on_loss;
  };

  /// `token` and `limit` outlive it.
  RepositoryQueue(Setting setting, Token& token, RateLimit& limit);

  [[nodiscard]] const config::ServedRepository& repository() const { return setting_.repository; }
  [[nodiscard]] const std::string& runs_folder() const { return runs_folder_; }
  [[nodiscard]] Watcher& watcher() { return watcher_; }

  /// One that is on the disk: a new one, or one that an earlier server has left.
  void take(Task task, bool is_new);
  /// Does what is due. It starts a task only if `may_start`.
  void advance(bool may_start);

  /// `advance` is due when this is readable, or at the deadline.
  [[nodiscard]] int descriptor() const;
  [[nodiscard]] Instant deadline() const;
  [[nodiscard]] bool is_empty() const { return entries_.empty(); }
  /// Those that have a runner.
  [[nodiscard]] std::size_t running() const;
  /// Those among them that count against `max-runs`: all but the runs that only wait for approval.
  [[nodiscard]] std::size_t working() const;

  /// These return false if it has no such task, and throw `InvalidInput` if it is too late.
  bool cancel(const std::string& id, bool is_forced);
  bool approve(const Task& task);
  bool review_job(const std::string& id, int job, bool approved);

  void cancel_merge_group(const Task& destroyed);
  /// Cancels all runs. Each leaves a task that resumes it under the next server.
  void wind_down();
  /// Accepts it under the id for `identity`, unless that was done before, and returns the id.
  /// Throws `Error`.
  std::string submit(Task task, std::string_view payload, std::string_view identity);

  [[nodiscard]] RepositoryRow describe() const;
  void list_tasks(std::vector<TaskRow>& into) const;

 private:
  enum class State : std::uint8_t { queued, held, starting, running, reporting };

  struct Entry {
    Task task;
    Outcome outcome;
    State state = State::queued;
    /// Since when it could have started.
    double ready_since = 0;
    Instant not_before = 0;
    /// Of runners that came to nothing.
    int failures = 0;
    /// To its runner, until the run has begun.
    Fd line;
    std::optional<RunTail> tail;
    StopReason stop;
    bool was_held = false;
    /// The jobs that have been approved or rejected, which the journal tells a moment later.
    std::set<int> reviewed;
    /// What it has last posted for each context, and the last ticket.
    StringMap posted;
    StatusPoster::Ticket ticket;

    [[nodiscard]] bool has_runner() const {
      return state == State::starting || state == State::running;
    }
    [[nodiscard]] bool is_cancelling() const;
    /// Its run is ending or has ended, and another attempt is to follow by itself.
    [[nodiscard]] bool is_to_resume() const;
    [[nodiscard]] std::vector<WaitingJob> waiting_jobs() const;
    /// Its run has nothing to do until one of those is approved.
    [[nodiscard]] bool only_waits() const;
  };

  // lane_course.cpp: from a task's start to its end.
  void step(Entry& entry);
  void start(Entry& entry);
  void follow(Entry& entry);
  void read_journal(Entry& entry, bool is_over);
  void end_run(Entry& entry);
  void end_without_run(Entry& entry);
  void conclude(Entry& entry, std::string_view verdict, std::string note);
  void report(Entry& entry, std::vector<CommitStatus> statuses);
  void report_outcome(Entry& entry);
  [[nodiscard]] std::string folder_of_run(const Entry& entry) const {
    return cat(runs_folder_, '/', entry.outcome.run);
  }

  // lane_stop.cpp: cancelling and resuming.
  static void ask_to_stop(Entry& entry, int signals, bool resumes_later);
  static void save_stop(const Entry& entry);
  static void send_stop(Entry& entry);
  void resume(const Entry& entry);

  // lane_approval.cpp: waiting for a person.
  /// Ends the earlier tasks that wait for the same commit of a fork, and takes on their workflows.
  void take_over_waiting(Entry& entry);
  [[nodiscard]] bool is_replaced(const Entry& entry) const;
  void release_approved();

  // repository queue.cpp: the queue.
  void start_next();
  [[nodiscard]] Entry* next_in_line();
  void retire_finished();
  [[nodiscard]] Entry* find(const std::string& id);

  Setting setting_;
  Token& token_;
  std::string runs_folder_;
  std::optional<StatusPoster> poster_;
  Watcher watcher_;
  /// The oldest first.
  std::list<Entry> entries_;
  Totals totals_;
  std::string trouble_;
};

}  // namespace heddle::server
