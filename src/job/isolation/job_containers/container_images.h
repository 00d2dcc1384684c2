#pragma once

#include <string>

#include "job/isolation/interface/container_spec.h"
#include "job/isolation/job_containers/container_networks.h"

namespace heddle::isolation {

/// Pulls or builds the images of a job's containers. Each method returns the name to run one by.
class ContainerImages {
 public:
  ContainerImages(const IsolatedJob& job, JobEngine& engine, ContainerNetworks& networks)
      : job_(job), engine_(engine), networks_(networks) {}

  std::string image_of(const ContainerSpec& container);
  std::string action_image(const protocol::RunContainer& action);

 private:
  [[nodiscard]] std::string obtain(const std::string& image, const Engine::Login& login);
  /// Builds an image unless it exists. `identity` stands for all that goes into the image.
  [[nodiscard]] std::string build(const std::string& name, const std::string& identity,
                                  const Strings& arguments, const StringMap& variables = {});
  [[nodiscard]] std::string runner_image();
  [[nodiscard]] std::string build_action(const std::string& dockerfile);
  [[nodiscard]] std::string build_confined_action(const std::string& dockerfile);
  /// Copies a build's context, from within a sandbox, to a folder that the job cannot reach.
  [[nodiscard]] std::string copy_context(const std::string& context);

  const IsolatedJob& job_;
  JobEngine& engine_;
  ContainerNetworks& networks_;
  /// Maps the images that the workflow names to the names to run them by.
  StringMap images_;
  int contexts_ = 0;
};

}  // namespace heddle::isolation
