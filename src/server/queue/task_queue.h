#pragma once

#include <deque>
#include <list>

#include "config/machine_settings.h"
#include "hosts/local/local_host.h"
#include "server/queue/repository_queue.h"
#include "support/http/http_server.h"

namespace heddle::server {

/// The tasks of all repositories.
class TaskQueue : public ServerApi {
 public:
  struct Setting {
    const config::MachineSettings& machine;
    std::string config_file;
    std::string public_url;
    /// As the server was started with, secrets and all.
    StringMap environment;
  };

  /// Takes over what an earlier server has left. There is a token for each repository, in their
  /// order.
  TaskQueue(const Setting& setting, std::list<Token>& tokens);

  /// Answers a delivery.
  [[nodiscard]] http::Response accept(Task task, std::string_view payload);

  /// Call it when one of `descriptors` is readable, at the `deadline`, and after any other method.
  void advance();
  [[nodiscard]] std::vector<int> descriptors() const;
  [[nodiscard]] Instant deadline() const;

  /// From now on no run starts, and those that are going are cancelled, to be resumed later.
  void wind_down();
  [[nodiscard]] std::size_t running() const;
  [[nodiscard]] std::size_t unsent_statuses() const;

  [[nodiscard]] Overview overview() const override;
  [[nodiscard]] std::optional<TaskRow> find_task(const std::string& id) const override;
  [[nodiscard]] std::string storage_fault() const override;
  void cancel(const std::string& task) override;
  void force_stop(const std::string& task) override;
  void approve(const std::string& task) override;
  void review_job(const std::string& task, int job, bool approved) override;
  [[nodiscard]] std::vector<WorkflowRow> workflows_at(const std::string& repository,
                                                      const std::string& ref) override;
  std::string rerun(const std::string& repository, int run, bool failed_only) override;
  std::string retry(const std::string& task) override;
  std::string dispatch(const std::string& repository, const std::string& workflow,
                       const std::string& ref, const StringMap& inputs) override;

 private:
  /// Any thread may call it.
  [[nodiscard]] RepositoryQueue& queue_of(const std::string& repository) const;
  [[nodiscard]] http::Response store_delivery(Task task, std::string_view payload);
  [[nodiscard]] std::size_t working() const;
  [[noreturn]] void refuse_unknown(const std::string& task) const;
  /// A time that is later than that of any task in the queue.
  [[nodiscard]] double next_time();
  /// Cleans up after runs that have died.
  void recover();

  std::string config_file_;
  std::size_t max_runs_;
  /// For `recover`, whose providers may need it.
  StringMap environment_;
  hosts::LocalHost local_host_;
  RateLimit status_limit_;
  /// The size of a delivery that could not be stored, until that much can be.
  mutable std::size_t unstored_bytes_ = 0;
  double started_ = wall_time();
  double last_time_ = 0;
  bool is_stopping_ = false;
  Pipe wake_ = Pipe::open();
  std::vector<pid_t> children_;
  std::deque<TaskRow> recent_;
  std::list<RepositoryQueue> queues_;
  /// By their names in lower case. Unlike the order of `queues_`, this never changes.
  std::map<std::string, RepositoryQueue*> queues_by_name_;
};

}  // namespace heddle::server
