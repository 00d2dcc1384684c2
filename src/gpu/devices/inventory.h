#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/devices/detection.h"

namespace heddle::gpu {

/// The GPUs of this machine that this process may hand out.
struct Inventory {
  Gpus gpus;
  /// Those that the variables with which heddle was started hide, and the variables that do it.
  Gpus hidden;
  Strings filters;
  Detection nvidia;
  Detection amd;

  /// `declared` is the `gpus` setting, which replaces the list that the drivers give. They still
  /// answer for those of its GPUs that they know.
  [[nodiscard]] static Inventory take(const std::optional<Gpus>& declared);

  [[nodiscard]] std::vector<DriverProblem> problems() const;
  [[nodiscard]] Strings vendors() const;
  /// By its id, the start of that, or its number in the list. Throws `InvalidInput`.
  [[nodiscard]] const Gpu& find(std::string_view name) const;

  static void fields(auto& self, auto&& field) {
    field("gpus", self.gpus);
    field("hidden", self.hidden);
    field("filters", self.filters);
    field("nvidia", self.nvidia);
    field("amd", self.amd);
  }
};

/// `Inventory::vendors`, without waking a card for it.
[[nodiscard]] Strings present_vendors(const std::optional<Gpus>& declared);

}  // namespace heddle::gpu
