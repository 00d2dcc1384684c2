#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpu/inventory.h"
#include "lease/status.h"
#include "protocol/places.h"

namespace heddle::fleet {

struct Finding {
  /// A warning limits some jobs; a fault is something broken.
  enum class Level : std::uint8_t { ok, warning, fault };

  std::string topic;
  std::string text;
  Level level = Level::ok;
  std::string remedy;
};
using Findings = std::vector<Finding>;

/// The health of one host.
struct Checkup {
  std::string host;
  Findings findings;
  std::vector<lease::GpuStatus> gpus;

  [[nodiscard]] static Checkup of_this_machine(const gpu::Inventory& inventory,
                                               const protocol::SlotRule& slots,
                                               const protocol::Isolation& isolation);
  [[nodiscard]] std::size_t count(Finding::Level level) const;
};

/// Tries the sandbox and a container, each with a GPU.
[[nodiscard]] Findings check_isolation(const gpu::Inventory& inventory,
                                       const protocol::Isolation& settings);
/// Compilers, and the programs that jobs need.
[[nodiscard]] Findings check_programs(const gpu::Inventory& inventory);

}  // namespace heddle::fleet
