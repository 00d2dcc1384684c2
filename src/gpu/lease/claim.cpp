#include "gpu/lease/claim.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::lease {
namespace {

using protocol::JobWaiting;

/// How often a claim without a leader checks for changes that nobody announces: a holder is killed,
/// work without a lease ends, or a shortage of memory or disk space ends.
constexpr double kCheckSeconds = 0.2;
constexpr double kCheckSecondsBehindOthers = 1;
constexpr double kCheckSecondsWithoutInotify = 0.02;
/// The pause between attempts while the claim cleans up after a dead holder.
constexpr double kSweepSeconds = 0.02;
constexpr double kLongestBackOff = 1;
/// How many of the claims ahead are checked for having died. Only the nearest are checked, because
/// they are the last to be in the way.
constexpr std::size_t kNearestAhead = 8;

/// A periodic `look` refreshes the reason that is shown, and finds changes that no check covers.
/// Each look reads every ticket. So the time between looks grows with the queue, and all waiters
/// together cost no more in a long queue than in a short one.
constexpr double kLeastSecondsBetweenLooks = 2;
constexpr double kSecondsPerTicket = 0.2;
constexpr double kSecondsPerTicketOfFollower = 5;

}  // namespace

Claim::Claim(LockFolder& folder, std::string holder, protocol::GpuRequest request, Slot* slot)
    : folder_(folder),
      request_(std::move(request)),
      slot_(slot),
      ticket_(std::make_unique<OwnTicket>(folder, std::move(holder))),
      cleaner_(ticket_->record.name),
      candidates_(folder, request_) {
  auto& record = ticket_->record;
  record.count = request_.count;
  record.resuming = slot != nullptr && slot->has_begun();
  record.slot_limit = slot == nullptr ? 0 : slot->limit();
  record.candidates = candidates_.names();
}

Claim::Outcome Claim::wait(Waiter& waiter) {
  Outcome outcome;
  JobWaiting reported;
  Instant quiet_until = 0;
  double quiet_seconds = 0.5;
  while (const auto why = attempt(waiter, outcome)) {
    if (slot_ != nullptr) slot_->release();
    // A user has few inotify instances, so only a claim without a leader takes one.
    if (leader_) {
      folder_.close_notifications();
    } else if (guard_failures_ == 0 && folder_.listen()) {
      continue;  // look again: a change before the watch began would have been missed
    }
    // In a long queue the reason changes whenever a GPU changes hands, so report it less and less
    // often.
    if (why->for_gpus != reported.for_gpus ||
        (why->reason != reported.reason && now() >= quiet_until)) {
      waiter.explain(reported = *why);
      quiet_until = now() + quiet_seconds;
      quiet_seconds = std::min(quiet_seconds * 2, 60.0);
    }
    if (!sleep_until_retry(waiter)) break;
  }
  folder_.stop_listening();
  leader_.reset();
  ticket_.reset();
  if (outcome.lease) {
    for (const auto& item : outcome.lease->items()) item.probe->watch_for_errors(request_.xids);
  }
  return outcome;
}

// A driver or a home folder can be slow or hang, so neither is accessed under the guard. The ticket
// keeps other claims off a GPU between the `look` that picks the GPU and the one that takes it.
std::optional<JobWaiting> Claim::attempt(Waiter& waiter, Outcome& outcome) {
  if (folder_.files().was_replaced()) {
    if (slot_ != nullptr) slot_->release();
    folder_.reopen();
  }
  leader_.reset();
  holder_counts_ = holder_counts();
  if (request_.count > 0)
    cleaner_.sweep(folder_, [&](const Ticket& dead) { candidates_.inspect_after(dead, waiter); });
  candidates_.begin_attempt(waiter);
  Strings picked;
  while (true) {
    candidates_.examine(picked, waiter);
    shortage_ = slot_ == nullptr ? "" : slot_->shortage();
    const auto quarantined = candidates_.review_quarantine(waiter);
    outcome.refusal = candidates_.refusal(quarantined);
    if (!outcome.refusal.empty()) return std::nullopt;
    const LockFolder::Guard guard(folder_);
    if (!guard) {
      ++guard_failures_;
      return JobWaiting{cat("waiting for a stopped process to unlock ",
                            printable(folder_.files().path()), "; lslocks shows which")};
    }
    guard_failures_ = 0;
    std::vector<Ticket> tickets;
    const auto turn = look(quarantined, tickets);
    ahead_ = turn.ahead_for_gpus;
    queue_size_ = tickets.size();
    if (auto why = obstacle(turn)) {
      publish();
      is_settled_ = std::ranges::all_of(
          tickets, [&](const Ticket& each) { return each.alive || cleaner_.has_cleared(each); });
      choose_leader(tickets);
      return why;
    }
    picked = turn.gpus.value_or(Strings());
    if (candidates_.are_examined(picked)) {
      outcome.lease = grant(picked);
      outcome.granted = true;
      return std::nullopt;
    }
    publish();
  }
}

Turn Claim::look(const Quarantine& quarantined, std::vector<Ticket>& tickets) {
  // Read the locks before the tickets: a holder that dies in between then shows up in at least one
  // of the two.
  auto& record = ticket_->record;
  std::set<std::string> taken;
  for (const auto& name : record.candidates) {
    if (folder_.holders(name) > 0) taken.insert(name);
  }
  tickets = read_tickets(folder_, record.name);
  for (const auto& ticket : tickets) {
    if (ticket.alive || !cleaner_.has_cleared(ticket)) {
      taken.insert(ticket.held.begin(), ticket.held.end());
    } else {
      remove_ticket(folder_, ticket.name);
    }
  }
  record.wants = candidates_.assess(quarantined, tickets, cleaner_, taken);
  record.slots = slot_ == nullptr ? "" : slot_->name();
  return turn_of(record, tickets, std::move(taken));
}

std::optional<JobWaiting> Claim::obstacle(const Turn& turn) {
  const auto own = slot_ == nullptr ? "" : slot_->own_obstacle(shortage_);
  ticket_->record.held_back_by =
      slot_ == nullptr || own.empty() ? "" : slot_->name_of_own_obstacle(shortage_);
  if (!own.empty()) {
    ticket_->record.wants.clear();
    ticket_->record.slots.clear();
  }
  if (turn.gpus) {
    const auto reason = slot_ == nullptr || !own.empty() ? own : slot_->obstacle(turn);
    return reason.empty() ? std::nullopt : std::optional(JobWaiting{reason, false});
  }
  Strings parts = {candidates_.describe_states()};
  std::erase(parts, "");
  if (!ahead_.empty()) parts.push_back(cat(ahead_.size(), " ahead in the queue"));
  return JobWaiting{cat("waiting for ", count_of(request_.count, "GPU"), ": ", join(parts, "; ")),
                    true};
}

void Claim::publish() {
  try {
    if (ticket_->publish()) folder_.notify();
  } catch (const Error& error) {
    // Without a ticket a job only loses its place in the queue, but a lease needs its record.
    if (request_.count > 0)
      throw Error(cat("cannot lease a GPU: ", error.what(), "; ", lock_folder_remedy()));
  }
}

std::unique_ptr<Lease> Claim::grant(const Strings& names) {
  if (slot_ != nullptr) slot_->take();
  if (names.empty()) {
    ticket_.reset();
    return nullptr;
  }
  auto& record = ticket_->record;
  record.wants.clear();
  record.since = wall_time();
  record.held = names;
  std::vector<Lease::Item> items;
  for (const auto& name : names) {
    folder_.hold(name);
    const auto& item = items.emplace_back(candidates_.take(name));
    record.memory_before.push_back(item.shared ? std::nullopt : item.before.unowned_memory());
    record.errors_before.push_back(item.errors_before);
  }
  publish();
  return std::make_unique<Lease>(std::move(ticket_), std::move(items), request_);
}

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

bool Claim::sleep_until_retry(Waiter& waiter) {
  // The guard may only be heavily contended, and every further try would make that worse.
  if (guard_failures_ > 0)
    return waiter.sleep(-1, now() + std::min(kCheckSeconds * guard_failures_, kLongestBackOff));
  if (leader_) return follow(*leader_, waiter);
  if (cleaner_.is_busy()) return waiter.sleep(-1, now() + kSweepSeconds);
  return watch_folder(waiter);
}

bool Claim::follow(const Leader& leader, Waiter& waiter) {
  const Instant look_at = now() + (kSecondsPerTicketOfFollower * static_cast<double>(queue_size_));
  while (now() < look_at && ticket_->write_heartbeat() && !folder_.files().was_replaced()) {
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
  const int notifications = folder_.notification_fd();
  double pause = notifications < 0 ? kCheckSecondsWithoutInotify : kCheckSeconds;
  if (ahead_.size() > kNearestAhead) pause = kCheckSecondsBehindOthers;
  while (now() < look_at && ticket_->write_heartbeat()) {
    if (!waiter.sleep(notifications, std::min(look_at, now() + pause))) return false;
    if (!folder_.drain_notifications() && holder_counts() == holder_counts_ && !has_obstacle_gone())
      continue;
    if (!is_far_back()) break;
    look_at = std::min(look_at, start + kLeastSecondsBetweenLooks);
  }
  return true;
}

// If twice as many claims are ahead as there are GPUs, at most half of them can have got their GPUs
// since the last look.
bool Claim::is_far_back() const {
  const auto enough = 2 * ticket_->record.candidates.size();
  return enough > 0 && ahead_.size() >= enough &&
         std::ranges::all_of(std::span(ahead_).last(enough),
                             [&](const std::string& name) { return is_alive(folder_, name); });
}

std::string Claim::holder_counts() const {
  std::string text = slot_ == nullptr ? "" : slot_->counts();
  for (const auto& name : ticket_->record.candidates) text += cat(' ', folder_.holders(name));
  if (folder_.notification_fd() < 0)
    text += cat(' ', std::llround(time_written(folder_.files().path()) * 1e6));
  return text;
}

bool Claim::has_obstacle_gone() const {
  const auto nearest = std::span(ahead_).last(std::min(ahead_.size(), kNearestAhead));
  return !is_settled_ || (slot_ != nullptr && slot_->shortage() != shortage_) ||
         std::ranges::any_of(nearest, [&](const auto& name) { return !is_alive(folder_, name); }) ||
         candidates_.may_have_become_free();
}

}  // namespace heddle::lease
