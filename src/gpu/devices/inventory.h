#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/devices/detection.h"
#include "support/base/fields.h"

namespace heddle::gpu {

/// The GPUs of this machine that this process may hand out.
struct Inventory {
  Gpus gpus;
  /// `hidden` has the GPUs that a variable in heddle's own environment hides, and `filters` has the
  /// variables that hide them, such as "CUDA_VISIBLE_DEVICES=0".
  Gpus hidden;
  Strings filters;
  Detection nvidia;
  Detection amd;

  /// Asks the drivers for this machine's GPUs. `declared` is the `gpus` setting, which replaces the
  /// drivers' list if it is given. The drivers still supply the details of the declared GPUs that
  /// they know.
  [[nodiscard]] static Inventory take(const std::optional<Gpus>& declared);

  [[nodiscard]] std::vector<DriverProblem> problems() const;
  [[nodiscard]] Strings vendors() const;
  /// Finds a GPU by its id, its index in `gpus`, or a unique prefix of its id. Throws
  /// `InvalidInput` if `name` does not identify exactly one GPU.
  [[nodiscard]] const Gpu& find(std::string_view name) const;

  HEDDLE_FIELDS(gpus, hidden, filters, nvidia, amd)
};

/// Returns the vendors of this machine's GPUs. Unlike `Inventory::take(declared).vendors()`, this
/// does not wake a sleeping card.
[[nodiscard]] Strings present_vendors(const std::optional<Gpus>& declared);

}  // namespace heddle::gpu
