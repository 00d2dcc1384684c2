#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/isolation/engines/engine.h"

namespace heddle::isolation {

/// A job's `container` or one of its `services`, with its expressions evaluated.
struct ContainerSpec {
  /// A service's key.
  std::string name;
  /// An empty name stands for the runner image.
  std::string image;
  /// This is false for a container that `-P` or the settings put in the place of a whole machine.
  bool is_the_workflows = false;
  std::string options;
  StringMap environment;
  Strings ports;
  Strings volumes;
  Engine::Login login;
  /// Only a service has an entrypoint and a command.
  std::string entrypoint;
  std::string command;
};

struct WantedContainers {
  std::optional<ContainerSpec> job;
  std::vector<ContainerSpec> services;
};

}  // namespace heddle::isolation
