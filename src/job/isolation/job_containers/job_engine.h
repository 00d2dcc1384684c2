#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "job/isolation/container/container_record.h"
#include "job/isolation/container/container_trial.h"
#include "job/isolation/interface/isolated_job.h"

namespace heddle::isolation {

/// The container engine of one job, and the record of what the job has made in it. No engine is
/// looked for, and no record is written, until one is needed.
class JobEngine {
 public:
  explicit JobEngine(const IsolatedJob& job) : job_(job) {}

  /// Prefers an engine that can give the job's GPUs. Has no effect once an engine has been chosen.
  void prefer_gpus() { prefers_gpus_ = true; }
  /// Throws `IsolationUnavailable` if no engine works.
  [[nodiscard]] const Engine& get();
  [[nodiscard]] const Engine* operator->() { return &get(); }

  /// Returns why the engine cannot give a container `gpu`, along with the failures of the other
  /// engines that were tried, or an empty string if it can.
  [[nodiscard]] std::string gpu_obstacle(const protocol::Gpu& gpu, bool as_ordinary_user);
  [[nodiscard]] NvidiaOption nvidia_option(const protocol::Gpu& gpu) {
    return trial(get(), gpu, false).option;
  }

  [[nodiscard]] bool has_record() const { return record_.has_value(); }
  [[nodiscard]] ContainerRecord& record();

  /// Returns a name that no other container has.
  [[nodiscard]] std::string next_name();
  /// Returns the variables that keep the engine's client from logins that the job may not use.
  [[nodiscard]] StringMap client_variables();
  /// Waits until the heddle in `container` connects. Throws `Error` if the container ends first.
  [[nodiscard]] Fd accept_from(const Fd& listener, const std::string& container);

 private:
  /// Starts a container with the GPU, only once for each engine, vendor and kind of user.
  [[nodiscard]] const TrialResult& trial(const Engine& engine, const protocol::Gpu& gpu,
                                         bool as_ordinary_user);
  [[nodiscard]] bool can_give_gpus(const Engine& engine);

  const IsolatedJob& job_;
  /// The key is the vendor, whether the user was an ordinary one, and the engine's name.
  std::map<std::tuple<std::string, bool, std::string>, TrialResult> trials_;
  bool prefers_gpus_ = false;
  std::unique_ptr<Engine> engine_;
  std::optional<ContainerRecord> record_;
  int names_ = 0;
};

}  // namespace heddle::isolation
