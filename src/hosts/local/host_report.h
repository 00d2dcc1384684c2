#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "gpu/devices/inventory.h"
#include "gpu/lease/quarantine.h"
#include "protocol/platform.h"

namespace heddle::hosts {

/// What a host has, and how much of that is in use by any run.
struct HostReport {
  static constexpr std::string_view kType = "host-report";
  gpu::Inventory inventory;
  std::size_t slots = 1;
  std::vector<lease::Verdict> quarantined;
  /// The ids of the GPUs that are leased.
  Strings leased;
  std::size_t jobs = 0;
  protocol::Platform platform = protocol::Platform::own();

  /// Reads the quarantines, leases and jobs again. It asks no driver about a GPU that a job has.
  void refresh();

  static void fields(auto& self, auto&& field) {
    field("inventory", self.inventory);
    field("slots", self.slots);
    field("quarantined", self.quarantined);
    field("leased", self.leased);
    field("jobs", self.jobs);
    field("platform", self.platform);
  }
};

constexpr double kReportInterval = 0.5;

}  // namespace heddle::hosts
