#pragma once

#include <map>
#include <string>
#include <tuple>

#include "job/isolation/container/container_trial.h"
#include "job/isolation/interface/isolated_job.h"

namespace heddle::isolation {

/// Finds out which engines can give a job's containers their GPUs. Each trial is made only once for
/// an engine, a vendor and a kind of user.
class GpuTrials {
 public:
  explicit GpuTrials(const IsolatedJob& job) : job_(job) {}

  [[nodiscard]] const TrialResult& result(const Engine& engine, const protocol::Gpu& gpu,
                                          bool as_ordinary_user);
  [[nodiscard]] bool can_give_gpus(const Engine& engine);
  /// Returns why `engine` cannot give a container `gpu`, along with the failures of the other
  /// engines that were tried, or an empty string if it can.
  [[nodiscard]] std::string obstacle(const Engine& engine, const protocol::Gpu& gpu,
                                     bool as_ordinary_user);

 private:
  const IsolatedJob& job_;
  /// The key is the vendor, whether the user was an ordinary one, and the engine's name.
  std::map<std::tuple<std::string, bool, std::string>, TrialResult> results_;
};

}  // namespace heddle::isolation
