#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpu/devices/inventory.h"
#include "protocol/isolation_spec.h"
#include "workflow/expr/value.h"

namespace heddle::hosts {

/// One line of the report of `heddle doctor`.
struct CheckResult {
  /// A warning limits some jobs; a fault is something broken.
  enum class Level : std::uint8_t { ok, warning, fault };

  std::string topic;
  std::string text;
  Level level = Level::ok;
  std::string remedy;

  static void fields(auto& self, auto&& field) {
    field("topic", self.topic);
    field("text", self.text);
    field("level", self.level);
    field("remedy", self.remedy);
  }
};
using Findings = std::vector<CheckResult>;

[[nodiscard]] std::string_view name_of(CheckResult::Level level);
/// `encode` and `decode` let protocol/codec.h serialize a level.
[[nodiscard]] expr::Value encode(CheckResult::Level level);
void decode(const expr::Value& from, CheckResult::Level& into);

/// The health of one host.
struct Checkup {
  static constexpr std::string_view kType = "checkup";
  std::string host;
  Findings findings;
  /// The host's GPUs, as `gpu_data` returns them.
  expr::Value gpus = expr::Array();

  [[nodiscard]] static Checkup of_this_machine(const gpu::Inventory& inventory,
                                               const protocol::SlotRule& slots,
                                               const protocol::IsolationSpec& isolation);
  [[nodiscard]] std::size_t count(CheckResult::Level level) const;

  static void fields(auto& self, auto&& field) {
    field("findings", self.findings);
    field("gpus", self.gpus);
  }
};

/// Returns text such as "Debian 12, Linux 6.1".
[[nodiscard]] std::string describe_system();

/// Starts the sandbox and a container, and opens the GPUs in each.
[[nodiscard]] Findings check_isolation(const gpu::Inventory& inventory,
                                       const protocol::IsolationSpec& settings);
/// Checks the compilers and the other programs that jobs need.
[[nodiscard]] Findings check_programs(const gpu::Inventory& inventory);

}  // namespace heddle::hosts
