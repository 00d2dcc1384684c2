#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpu/lease/ticket.h"

namespace heddle::lease {

struct Turn {
  /// The GPUs that the ticket may take now; nothing if it must wait for them.
  std::optional<Strings> gpus;
  /// The names of earlier tickets that want some of the same GPUs, the first first.
  Strings ahead_for_gpus;
  /// Tickets that lack only a slot, and get one first.
  std::size_t ahead_for_slot = 0;
  /// The lowest limit of those and of this one: a run that allows itself more must not starve them.
  std::size_t slot_limit = 0;
};

/// First come, first served, and all at once or not at all: a ticket that must wait keeps later
/// ones off every GPU that it could use, so a wish for many is not starved by wishes for one. Each
/// waiter works this out for itself from the same tickets. `others` are in the order of arrival.
[[nodiscard]] Turn turn_of(const Ticket& own, const std::vector<Ticket>& others,
                           std::set<std::string> taken);

}  // namespace heddle::lease
