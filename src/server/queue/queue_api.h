#pragma once

#include "server/queue/task_queue.h"

namespace heddle::server {

/// Checks the dashboard's requests, and carries them out on the `TaskQueue`.
class QueueApi : public ServerApi {
 public:
  explicit QueueApi(TaskQueue& tasks) : tasks_(tasks) {}

  [[nodiscard]] Overview overview() const override { return tasks_.overview(); }
  [[nodiscard]] std::string storage_fault() const override { return tasks_.storage_fault(); }
  [[nodiscard]] std::optional<TaskRow> find_task(const std::string& id) const override;
  void cancel(const std::string& task) override { stop(task, StopLevel::cancel); }
  void force_stop(const std::string& task) override { stop(task, StopLevel::force); }
  void approve(const std::string& task) override;
  void review_job(const std::string& task, int job, bool approved) override;
  [[nodiscard]] std::vector<WorkflowRow> workflows_at(const std::string& repository,
                                                      const std::string& ref) override;
  std::string rerun(const std::string& repository, int run, bool failed_only) override;
  std::string retry(const std::string& task) override;
  std::string dispatch(const std::string& repository, const std::string& workflow,
                       const std::string& ref, const StringMap& inputs) override;

 private:
  /// Throws `NotFound` for an unknown task.
  [[nodiscard]] TaskRow known_task(const std::string& id) const;
  /// Throws `NotFound` for an unknown task, and `InvalidInput` for a task that is done.
  [[nodiscard]] TaskRun& open_task(const std::string& id) const;
  void stop(const std::string& task, StopLevel level);

  TaskQueue& tasks_;
};

}  // namespace heddle::server
