#pragma once

#include <string>

#include "job/isolation/container/container_options.h"

// Finds out whether an engine can give a container GPUs, by starting one that checks its files.
namespace heddle::isolation {

struct ContainerTrial {
  /// The folder of the `ContainerRecord`s.
  std::string records;
  /// The image needs no files, since heddle is mounted into it.
  std::string image;
  /// The GPUs are of one vendor. The list may be empty.
  protocol::Gpus gpus;
  /// The container's user is not root.
  bool as_ordinary_user = false;
  /// The trial opens the device files, and does not only check their permissions.
  bool opens_files = false;
};

struct TrialResult {
  /// The option with which the container started.
  NvidiaOption option = NvidiaOption::cdi;
  /// The complaint and the remedy are empty if the trial succeeded.
  std::string complaint;
  std::string remedy;
};

/// A trial starts no work on the GPUs, so it needs no lease.
[[nodiscard]] TrialResult try_container(const Engine& engine, const ContainerTrial& trial);

}  // namespace heddle::isolation
