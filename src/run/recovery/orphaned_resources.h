#pragma once

#include <vector>

#include "config/provider_settings.h"
#include "hosts/local/dead_jobs.h"

// What dead runs have left beyond this machine: instances, reservations in clusters, and jobs on
// other hosts.
namespace heddle::run {

struct OrphanOptions {
  int stop_tries = 1;
  /// Wait for processes that are still winding up a dead run.
  bool wait = false;
  /// If one is readable, hosts that have yet to be reached are passed over. Without any, progress
  /// is printed.
  std::vector<int> interrupts;
  /// Tried for an instance whose own stop command fails.
  std::vector<config::Provider> providers;
};

/// Returns whether the ledger has a record that no living process is in charge of.
[[nodiscard]] bool has_orphans();
/// Undoes what those records stand for, the most expensive things first.
[[nodiscard]] hosts::Cleanup clear_orphans(const OrphanOptions& options);

}  // namespace heddle::run
