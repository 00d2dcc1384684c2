#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/isolation/engine.h"
#include "protocol/job_spec.h"
#include "protocol/supervisor_requests.h"

namespace heddle::job {

/// A job's `container` or one of its `services`, with its expressions evaluated.
struct ContainerSpec {
  /// A service's key.
  std::string name;
  /// Empty for the runner image.
  std::string image;
  /// False for one that `-P` or the settings put in the place of a whole machine.
  bool is_the_workflows = false;
  std::string options;
  StringMap environment;
  Strings ports;
  Strings volumes;
  isolation::Engine::Login login;
  /// Of a service only.
  std::string entrypoint;
  std::string command;
};

struct WantedContainers {
  std::optional<ContainerSpec> job;
  std::vector<ContainerSpec> services;
};

/// Whether `read_containers` can find any.
[[nodiscard]] bool may_have_containers(const protocol::JobSpec& spec);

/// As on GitHub, one whose image comes to nothing is none. Throws `Error`.
[[nodiscard]] WantedContainers read_containers(const protocol::JobSpec& spec,
                                               const protocol::StepEnvironment& on_the_host);

}  // namespace heddle::job
