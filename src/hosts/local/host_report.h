#pragma once

#include <cstddef>
#include <vector>

#include "gpu/devices/inventory.h"
#include "gpu/lease/quarantine.h"
#include "protocol/platform.h"
#include "support/base/fields.h"

namespace heddle::hosts {

/// A host's GPUs and slots, and how many of them all runs together are using.
struct HostReport {
  gpu::Inventory inventory;
  std::size_t slots = 1;
  std::vector<lease::Verdict> quarantined;
  /// The ids of the GPUs that are leased.
  Strings leased;
  std::size_t jobs = 0;
  protocol::Platform platform = protocol::Platform::own();

  /// Reads the quarantines, leases and jobs again. No driver is asked about a GPU that a job holds.
  void refresh();

  HEDDLE_MESSAGE("host-report", inventory, slots, quarantined, leased, jobs, platform)
};

/// The seconds between two refreshes of a report.
constexpr double kReportInterval = 0.5;

}  // namespace heddle::hosts
