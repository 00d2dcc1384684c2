#pragma once

#include <string>

#include "job/isolation/interface/container_spec.h"
#include "job/isolation/job_containers/container_volumes.h"

namespace heddle::isolation {

/// Decides which of a job's GPUs a container gets, and what it gets beside their device files.
class ContainerGpus {
 public:
  ContainerGpus(const IsolatedJob& job, JobEngine& engine, const ContainerVolumes& volumes)
      : job_(job), engine_(engine), volumes_(volumes) {}

  /// Returns false if heddle knows none of the machine's GPUs, and so leaves requests as they are.
  [[nodiscard]] bool narrows_requests() const;
  [[nodiscard]] GpuAccess access(const ContainerSpec& container, ContainerRole role,
                                 protocol::Gpus gpus) const;
  [[nodiscard]] bool action_wants_gpus(const std::string& image, const StringMap& environment);

  /// Returns why such a container could not compute on `gpu`, or an empty string if it could.
  [[nodiscard]] std::string obstacle(const protocol::Gpu& gpu, ContainerRole role);
  /// Returns how to ask the engine for `gpus`. Throws `IsolationUnavailable` if the container could
  /// not use them.
  [[nodiscard]] NvidiaOption require(const protocol::Gpus& gpus, ContainerRole role,
                                     const std::string& image, const Strings& options);

  /// Connects the container to the machine's MPS daemon, or keeps CUDA from trying that.
  void configure_mps(ContainerLaunch& launch, ContainerRole role) const;
  [[nodiscard]] StringMap with_gpu_variables(StringMap environment, const ContainerLaunch& launch,
                                             ContainerRole role) const;

 private:
  /// Returns an empty string unless such a container can use the machine's MPS daemon.
  [[nodiscard]] std::string mps_folder_for(ContainerRole role) const;

  const IsolatedJob& job_;
  JobEngine& engine_;
  const ContainerVolumes& volumes_;
};

}  // namespace heddle::isolation
