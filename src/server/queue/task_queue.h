#pragma once

#include <deque>
#include <list>

#include "hosts/local/local_host.h"
#include "server/queue/repository_queue.h"
#include "support/http/http_server.h"

namespace heddle::server {

/// The tasks of all repositories. This class admits deliveries, and shares `max-runs` among the
/// repositories' queues.
class TaskQueue {
 public:
  /// Takes over the tasks that an earlier server has left. `tokens` has a token for each
  /// repository, in the order of the settings. The references must outlive the queue.
  TaskQueue(const config::MachineSettings& machine, const std::string& public_url,
            std::list<Token>& tokens, ServerProcesses& processes);

  /// Stores a delivery's task, and returns the answer for its sender.
  [[nodiscard]] http::Response accept(Task task, std::string_view payload);
  /// Tries to store as much as a delivery needs. Returns why that fails, or an empty string.
  [[nodiscard]] std::string storage_fault();

  /// This method is due when one of the `descriptors` is readable, at the `deadline`, and after any
  /// other method.
  void advance();
  [[nodiscard]] std::vector<int> descriptors() const;
  [[nodiscard]] Instant deadline() const;

  /// Starts no more runs, and cancels the runs that are going so that the next server resumes them.
  void wind_down();
  /// Counts the tasks that have a process.
  [[nodiscard]] std::size_t running() const;
  [[nodiscard]] std::size_t unsent_statuses() const;

  [[nodiscard]] Overview overview() const;
  /// Any thread may call this method. It throws `NotFound`.
  [[nodiscard]] RepositoryQueue& queue_of(const std::string& repository) const;
  /// Returns null unless the task is open.
  [[nodiscard]] TaskRun* find_open(const std::string& id);
  /// Returns a time that is later than that of any open task.
  [[nodiscard]] double next_time();

 private:
  [[nodiscard]] http::Response store_delivery(Task task, std::string_view payload);
  [[nodiscard]] std::vector<TaskRun*> open_runs() const;
  /// Returns whether `max-runs` is reached. Runs that only wait for approval do not count.
  [[nodiscard]] bool is_full() const;

  ServerProcesses& processes_;
  std::size_t max_runs_;
  hosts::LocalHost local_host_;
  RateLimit status_limit_;
  /// The size of a delivery that could not be stored, until that much can be.
  std::size_t unstored_bytes_ = 0;
  double started_ = wall_time();
  double last_time_ = 0;
  bool is_stopping_ = false;
  Pipe wake_ = Pipe::open();
  std::deque<TaskRow> recent_;
  std::list<RepositoryQueue> queues_;
  /// The queues by their repositories' names in lower case. Unlike the order of `queues_`, this map
  /// never changes.
  std::map<std::string, RepositoryQueue*> queues_by_name_;
};

}  // namespace heddle::server
