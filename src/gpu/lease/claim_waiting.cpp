// How a claim sleeps between its looks at the queue. Each `look` reads every ticket, so looks must
// be rare.

#include <algorithm>
#include <cmath>
#include <span>

#include "gpu/lease/claim.h"
#include "support/os/files.h"

namespace heddle::lease {
namespace {

/// How often a claim without a leader checks for changes that nobody announces: a holder is killed,
/// work without a lease ends, or a shortage of memory or disk space ends.
constexpr double kCheckSeconds = 0.2;
constexpr double kCheckSecondsBehindOthers = 1;
constexpr double kCheckSecondsWithoutBell = 0.02;
/// The pause between attempts while the claim cleans up after a dead holder.
constexpr double kSweepSeconds = 0.02;
constexpr double kLongestBackOff = 1;
/// How many of the claims ahead are checked for having died. Only the nearest are checked, because
/// they are the last to be in the way.
constexpr std::size_t kNearestAhead = 8;

/// A periodic `look` refreshes the reason that is shown, and finds changes that no check covers.
/// The time between looks grows with the queue, so that all waiters together cost no more in a long
/// queue than in a short one.
constexpr double kLeastSecondsBetweenLooks = 2;
constexpr double kSecondsPerTicket = 0.2;
constexpr double kSecondsPerTicketOfFollower = 5;

}  // namespace

// If two claims ask for the same thing and have the same obstacle, the earlier one is served first.
// The leader is the nearest such claim ahead of this one.
void Claim::choose_leader(const std::vector<Ticket>& tickets) {
  leader_.reset();
  if (cleaner_.is_busy()) return;
  const auto& own = ticket_->record;
  for (auto other = tickets.rbegin(); other != tickets.rend() && !leader_; ++other) {
    if (other->name > own.name || !other->is_waiting() || !other->awake || !other->waits_like(own))
      continue;
    if (auto fifo = watch_ticket(folder_, other->name)) leader_ = {other->name, std::move(fifo)};
  }
}

bool Claim::rest(Waiter& waiter) {
  // The guard may only be heavily contended, and every further try would make that worse.
  if (refusals_of_guard_ > 0)
    return waiter.sleep(-1, now() + std::min(kCheckSeconds * refusals_of_guard_, kLongestBackOff));
  if (leader_) return follow(*leader_, waiter);
  if (cleaner_.is_busy()) return waiter.sleep(-1, now() + kSweepSeconds);
  return watch_folder(waiter);
}

bool Claim::follow(const Leader& leader, Waiter& waiter) {
  const Instant look_at = now() + (kSecondsPerTicketOfFollower * static_cast<double>(queue_size_));
  while (now() < look_at && ticket_->show_life() && !folder_.files().was_replaced()) {
    const double awake_for = seconds_until_asleep(folder_, leader.name);
    if (awake_for <= 0) break;
    if (!waiter.sleep(leader.fifo.get(), std::min(ticket_->next_heartbeat(), now() + awake_for)))
      return false;
    if (is_readable(leader.fifo.get())) break;
  }
  return true;
}

bool Claim::watch_folder(Waiter& waiter) {
  const Instant start = now();
  Instant look_at = start + std::max(kLeastSecondsBetweenLooks,
                                     kSecondsPerTicket * static_cast<double>(queue_size_));
  const int bell = folder_.bell();
  double pause = bell < 0 ? kCheckSecondsWithoutBell : kCheckSeconds;
  if (ahead_.size() > kNearestAhead) pause = kCheckSecondsBehindOthers;
  while (now() < look_at && ticket_->show_life()) {
    if (!waiter.sleep(bell, std::min(look_at, now() + pause))) return false;
    if (!folder_.hush() && circumstances() == circumstances_ && !has_obstacle_gone()) continue;
    if (!is_far_back()) break;
    look_at = std::min(look_at, start + kLeastSecondsBetweenLooks);
  }
  return true;
}

// If twice as many claims are ahead as there are GPUs, at most half of them can have got their GPUs
// since the last look.
bool Claim::is_far_back() const {
  const auto enough = 2 * candidates_.size();
  return enough > 0 && ahead_.size() >= enough &&
         std::ranges::all_of(std::span(ahead_).last(enough),
                             [&](const std::string& name) { return is_alive(folder_, name); });
}

std::string Claim::circumstances() const {
  std::string text = slot_ == nullptr ? "" : slot_->counts();
  for (const auto& each : candidates_) text += cat(' ', folder_.holders(each.name));
  if (folder_.bell() < 0)
    text += cat(' ', std::llround(time_written(folder_.files().path()) * 1e6));
  return text;
}

bool Claim::has_obstacle_gone() const {
  const auto nearest = std::span(ahead_).last(std::min(ahead_.size(), kNearestAhead));
  return !is_settled_ || (slot_ != nullptr && slot_->shortage() != shortage_) ||
         std::ranges::any_of(nearest, [&](const auto& name) { return !is_alive(folder_, name); }) ||
         std::ranges::any_of(candidates_, [](const Candidate& each) {
           return each.awaits_memory ||
                  (each.busy && each.item.probe->occupancy().workers().empty());
         });
}

}  // namespace heddle::lease
