#pragma once

#include <string>
#include <vector>

#include "gpu/devices/gpu_requirement.h"
#include "support/base/fields.h"

namespace heddle::gpu {

/// A problem with a GPU driver, and advice on how to fix it.
struct DriverProblem {
  std::string what;
  std::string remedy;

  HEDDLE_FIELDS(what, remedy)
};

/// The GPUs and the problems that one vendor's driver reports.
struct Detection {
  Gpus gpus;
  /// The devices that the indices in a variable such as `CUDA_VISIBLE_DEVICES` refer to. Unlike
  /// `gpus`, this list has a card in MIG mode as one entry, and includes cards that do not answer,
  /// with an empty id.
  Gpus numbered;
  /// The driver's version; empty if there is no driver.
  std::string driver;
  /// The newest CUDA version that the driver supports, as major * 1000 + minor * 10; 0 if unknown.
  int cuda_version = 0;
  std::vector<DriverProblem> problems;

  /// Only `problems` is serialized, because another machine needs nothing else.
  HEDDLE_FIELDS(problems)
};

/// Sets each GPU's `machine_count`. The count is 0 (unknown) if the driver has a problem, which may
/// hide some of the machine's GPUs.
inline void count_on_machine(Detection& found) {
  for (auto& gpu : found.gpus) gpu.machine_count = found.problems.empty() ? found.gpus.size() : 0;
}

}  // namespace heddle::gpu
