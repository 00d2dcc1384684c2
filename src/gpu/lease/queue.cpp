#include "gpu/lease/queue.h"

#include <algorithm>
#include <utility>

namespace heddle::lease {
namespace {

/// Returns the GPUs that the ticket gets, or nothing if it must wait. Adds those GPUs to `taken`,
/// or else all GPUs that the ticket waits for.
std::optional<Strings> serve(const Ticket& ticket, std::set<std::string>& taken) {
  if (ticket.count == 0) return Strings();
  for (auto free : ticket.wants) {
    std::erase_if(free, [&](const std::string& name) { return taken.contains(name); });
    if (free.size() < ticket.count) continue;
    free.resize(ticket.count);
    taken.insert(free.begin(), free.end());
    return free;
  }
  for (const auto& group : ticket.wants) taken.insert(group.begin(), group.end());
  return std::nullopt;
}

bool compete(const Ticket& first, const Ticket& second) {
  return std::ranges::any_of(first.wants, [&](const Strings& group) {
    return std::ranges::any_of(group,
                               [&](const auto& name) { return has(second.candidates, name); });
  });
}

}  // namespace

Turn turn_of(const Ticket& own, const std::vector<Ticket>& others, std::set<std::string> taken) {
  Turn turn;
  turn.slot_limit = own.slot_limit;
  bool served = false;
  for (const auto& other : others) {
    if (!other.is_waiting() || !other.awake) continue;
    const bool earlier = other.name < own.name;
    if (!earlier && !std::exchange(served, true)) turn.gpus = serve(own, taken);
    if (earlier && compete(other, own)) turn.ahead_for_gpus.push_back(other.name);
    const bool ready = serve(other, taken).has_value();
    const bool goes_first = other.resuming == own.resuming ? earlier : other.resuming;
    if (!ready || !goes_first || own.slots.empty() || other.slots != own.slots) continue;
    ++turn.ahead_for_slot;
    turn.slot_limit = std::min(turn.slot_limit, other.slot_limit);
  }
  if (!served) turn.gpus = serve(own, taken);
  return turn;
}

}  // namespace heddle::lease
