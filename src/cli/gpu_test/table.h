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

  /// Returns false if a trial has failed, there is no GPU, a driver has a problem, or the test was
  /// interrupted.
  [[nodiscard]] bool has_passed() const;
  /// Returns Markdown that also reads well as plain text, for a bug report.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

}  // namespace heddle::gpu_test
