#pragma once

#include <memory>
#include <optional>
#include <string>

#include "job/isolation/container/container_record.h"
#include "job/isolation/job_containers/gpu_trials.h"

namespace heddle::isolation {

/// The container engine of one job, and the record of what the job has made in it. No engine is
/// looked for, and no record is written, until one is needed.
class JobEngine {
 public:
  explicit JobEngine(const IsolatedJob& job) : job_(job), trials_(job) {}

  /// Has an engine that can give the job's GPUs chosen over one that cannot, unless one is chosen.
  void prefer_gpus() { prefers_gpus_ = true; }
  /// Throws `IsolationUnavailable` if no engine works.
  [[nodiscard]] const Engine& get();
  [[nodiscard]] const Engine* operator->() { return &get(); }
  [[nodiscard]] GpuTrials& trials() { return trials_; }

  [[nodiscard]] bool has_record() const { return record_.has_value(); }
  [[nodiscard]] ContainerRecord& record();

  /// Returns a name that no other container has.
  [[nodiscard]] std::string next_name();
  /// Returns the variables that keep the engine's client from logins that the job may not use.
  [[nodiscard]] StringMap client_variables();
  /// Waits until the heddle in `container` connects. Throws `Error` if the container ends first.
  [[nodiscard]] Fd accept_from(const Fd& listener, const std::string& container);

 private:
  const IsolatedJob& job_;
  GpuTrials trials_;
  bool prefers_gpus_ = false;
  std::unique_ptr<Engine> engine_;
  std::optional<ContainerRecord> record_;
  int names_ = 0;
};

}  // namespace heddle::isolation
