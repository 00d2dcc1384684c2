#pragma once

#include <string>
#include <vector>

#include "cli/gpu_test/trial.h"
#include "gpu/devices/inventory.h"

namespace heddle::gpu_test {

/// The result of `heddle doctor --gpu-test`.
struct Table {
  gpu::Inventory inventory;
  /// The container engines that work.
  Strings engines;
  std::vector<Trial> trials;
  bool was_interrupted = false;

  /// False without a GPU, and if a driver has one that does not answer.
  [[nodiscard]] bool has_passed() const;
  /// Markdown that also reads well as plain text, for a bug report.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

}  // namespace heddle::gpu_test
