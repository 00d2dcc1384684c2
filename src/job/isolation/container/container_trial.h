#pragma once

#include <string>

#include "job/isolation/container/container_options.h"

// Finds out whether an engine can give a container GPUs, by starting one that checks its files.
namespace heddle::isolation {

struct ContainerTrial {
  /// The folder of the `ContainerRecord`s.
  std::string records;
  /// It needs no files, since heddle is brought along.
  std::string image;
  /// Of one vendor, or none.
  protocol::Gpus gpus;
  /// The container's user is not root.
  bool as_ordinary_user = false;
  /// The device files are opened, and not only asked about.
  bool opens_files = false;
};

struct TrialResult {
  /// The option by which it worked.
  NvidiaOption option = NvidiaOption::cdi;
  /// Both are empty if it worked.
  std::string complaint;
  std::string remedy;
};

/// It starts no work on the GPUs, so it needs no lease.
[[nodiscard]] TrialResult try_container(const Engine& engine, const ContainerTrial& trial);

}  // namespace heddle::isolation
