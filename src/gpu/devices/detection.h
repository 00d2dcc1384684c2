#pragma once

#include <string>
#include <vector>

#include "gpu/devices/gpu_requirement.h"

namespace heddle::gpu {

struct DriverProblem {
  std::string what;
  std::string remedy;

  static void fields(auto& self, auto&& field) {
    field("what", self.what);
    field("remedy", self.remedy);
  }
};

/// What one vendor's driver says.
struct Detection {
  Gpus gpus;
  /// What the indices in the vendor's variable count: also a card in MIG mode, and one that does
  /// not answer, which has no id.
  Gpus numbered;
  /// Its version; empty if it is not there.
  std::string driver;
  /// The newest CUDA that it runs, as major * 1000 + minor * 10; 0 if unknown.
  int cuda_version = 0;
  std::vector<DriverProblem> problems;

  /// What another machine needs to know.
  static void fields(auto& self, auto&& field) { field("problems", self.problems); }
};

/// Sets `Gpu::machine_count`, unless a problem may hide some of the machine's GPUs.
inline void count_on_machine(Detection& found) {
  for (auto& gpu : found.gpus) gpu.machine_count = found.problems.empty() ? found.gpus.size() : 0;
}

}  // namespace heddle::gpu
