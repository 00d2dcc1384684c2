#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpu/lease/ticket.h"

namespace heddle::lease {

/// Where one ticket stands in the queue.
struct Turn {
  /// The GPUs that the ticket may take now; nothing if it must wait for them.
  std::optional<Strings> gpus;
  /// The names of the earlier tickets that want some of the same GPUs, in order of arrival.
  Strings ahead_for_gpus;
  /// The number of tickets that lack only a slot, and that get one before this ticket.
  std::size_t ahead_for_slot = 0;
  /// The lowest slot limit among this ticket and the tickets counted in `ahead_for_slot`. A run
  /// with a higher limit must not starve those tickets.
  std::size_t slot_limit = 0;
};

/// Works out the turn of the ticket `own`. `others` must be in order of arrival, and `taken` has
/// the GPUs that are not available. Each waiter does this for itself, from the same tickets.
///
/// Tickets are served first come, first served, and get all their GPUs at once or none. A ticket
/// that must wait keeps later tickets off every GPU that it could use, so a request for many GPUs
/// is not starved by requests for one.
[[nodiscard]] Turn turn_of(const Ticket& own, const std::vector<Ticket>& others,
                           std::set<std::string> taken);

}  // namespace heddle::lease
