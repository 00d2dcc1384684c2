#include "gpu/lease/claim.h"

#include <algorithm>

#include "support/base/error.h"

namespace heddle::lease {
namespace {

using protocol::JobWaiting;

/// Joins pairs of a GPU id and a state into text such as "A, B are held by x; C is quarantined".
std::string group_by_state(const std::vector<std::pair<std::string, std::string>>& states) {
  Strings seen;
  Strings parts;
  for (const auto& entry : states) {
    if (has(seen, entry.second)) continue;
    Strings ids;
    for (const auto& [id, state] : states) {
      if (state == entry.second) ids.push_back(printable(id));
    }
    seen.push_back(entry.second);
    parts.push_back(cat(join(ids), ids.size() == 1 ? " is " : " are ", entry.second));
  }
  return join(parts, "; ");
}

}  // namespace

Claim::Claim(LockFolder& folder, std::string holder, protocol::GpuRequest request, Slot* slot)
    : folder_(folder),
      request_(std::move(request)),
      slot_(slot),
      ticket_(std::make_unique<OwnTicket>(folder, std::move(holder))),
      cleaner_(ticket_->record.name) {
  auto& record = ticket_->record;
  record.count = request_.count;
  record.resuming = slot != nullptr && slot->has_begun();
  record.slot_limit = slot == nullptr ? 0 : slot->limit();
  if (request_.count == 0) return;
  for (const auto& gpu : request_.candidates) {
    auto name = lock_name(folder, gpu);
    // When this claim runs inside another lease of the GPU, the work on the GPU belongs to that
    // lease and is tolerated.
    const bool shared = request_.share || name != "gpu " + gpu.key;
    candidates_.push_back({{gpu, gpu::open_probe(gpu), {}, {}, shared}, std::move(name)});
    record.candidates.push_back(candidates_.back().name);
  }
  spread_verdicts();
}

Claim::Outcome Claim::wait(Waiter& waiter) {
  Outcome outcome;
  JobWaiting told;
  Instant quiet_until = 0;
  double quiet_seconds = 0.5;
  while (const auto why = attempt(waiter, outcome)) {
    if (slot_ != nullptr) slot_->release();
    // A user has few inotify instances, so only a claim without a leader takes one.
    if (leader_) {
      folder_.close_bell();
    } else if (refusals_of_guard_ == 0 && folder_.listen()) {
      continue;  // look again: a change before the watch began would have been missed
    }
    // In a long queue the reason changes whenever a GPU changes hands, so report it less and less
    // often.
    if (why->for_gpus != told.for_gpus || (why->reason != told.reason && now() >= quiet_until)) {
      waiter.explain(told = *why);
      quiet_until = now() + quiet_seconds;
      quiet_seconds = std::min(quiet_seconds * 2, 60.0);
    }
    if (!rest(waiter)) break;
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
  circumstances_ = circumstances();
  if (request_.count > 0)
    cleaner_.sweep(folder_, [&](const Ticket& dead) { inspect_after(dead, waiter); });
  Strings to_examine;
  for (auto& each : candidates_) {
    each.examined = false;
    if (each.busy || each.prohibited) to_examine.push_back(each.name);
  }
  while (true) {
    for (const auto& name : to_examine) examine(candidate(name), waiter);
    shortage_ = slot_ == nullptr ? "" : slot_->shortage();
    const auto quarantined = request_.count > 0 ? review_quarantine(waiter) : Quarantine();
    outcome.refusal = refusal(quarantined);
    if (!outcome.refusal.empty()) return std::nullopt;
    const LockFolder::Guard guard(folder_);
    if (!guard) {
      ++refusals_of_guard_;
      return JobWaiting{cat("waiting for a stopped process to let go of ",
                            printable(folder_.files().path()), "; lslocks shows which")};
    }
    refusals_of_guard_ = 0;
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
    const auto names = turn.gpus.value_or(Strings());
    to_examine = names;
    std::erase_if(to_examine, [&](const auto& name) { return candidate(name).examined; });
    if (to_examine.empty()) {
      outcome.lease = grant(names);
      outcome.granted = true;
      return std::nullopt;
    }
    publish();
  }
}

Turn Claim::look(const Quarantine& quarantined, std::vector<Ticket>& tickets) {
  // Read the locks before the tickets: a holder that dies in between then shows up in at least one
  // of the two.
  std::set<std::string> taken;
  for (const auto& each : candidates_) {
    if (folder_.holders(each.name) > 0) taken.insert(each.name);
  }
  tickets = read_tickets(folder_, ticket_->record.name);
  for (const auto& ticket : tickets) {
    if (ticket.alive || !cleaner_.has_cleared(ticket)) {
      taken.insert(ticket.held.begin(), ticket.held.end());
    } else {
      remove_ticket(folder_, ticket.name);
    }
  }
  gpu::Gpus usable;
  for (auto& each : candidates_) {
    const auto verdict = quarantined.find(each.item.gpu.id);
    const bool worth_it = assess(each, taken.contains(each.name), tickets);
    if (verdict != quarantined.end()) each.state = "quarantined";
    if (!each.state.empty()) taken.insert(each.name);
    if (worth_it && verdict == quarantined.end()) usable.push_back(each.item.gpu);
  }
  auto& record = ticket_->record;
  record.slots = slot_ == nullptr ? "" : slot_->name();
  record.wants.clear();
  for (const auto& group : gpu::groups_for(usable, request_.count)) {
    auto& names = record.wants.emplace_back();
    for (const auto& each : candidates_) {
      if (has(protocol::ids_of(group), each.item.gpu.id)) names.push_back(each.name);
    }
  }
  return turn_of(record, tickets, std::move(taken));
}

bool Claim::assess(Candidate& candidate, bool locked, const std::vector<Ticket>& tickets) const {
  candidate.state = locked ? "held by a process whose record is gone" : "";
  if (locked) candidate.busy = candidate.examined = false;
  for (const auto& ticket : tickets) {
    const bool names_it = has(ticket.held, candidate.name);
    if (ticket.alive && names_it) candidate.state = "held by " + ticket.describe();
    if (ticket.alive || cleaner_.has_cleared(ticket) || (!names_it && ticket.readable)) continue;
    const auto immovable = cleaner_.immovable(ticket);
    candidate.state = immovable.empty()
                          ? "being cleaned up after a job that died"
                          : cat("still used by ", gpu::describe_processes(immovable),
                                " of a job that died, which belonged to ", ticket.describe());
    if (!immovable.empty()) return false;
  }
  if (candidate.prohibited) {
    candidate.state = gpu::describe_prohibition(candidate.item.gpu);
    return false;
  }
  if (candidate.awaits_memory) candidate.state = "getting back the memory of a job that has ended";
  if (!candidate.state.empty() || !candidate.busy) return true;
  candidate.state = cat("busy with ", gpu::describe_processes(candidate.item.before.workers()),
                        ", outside heddle", kShareGpuHint);
  return false;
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
  std::vector<std::pair<std::string, std::string>> states;
  for (const auto& each : candidates_) {
    if (!each.state.empty()) states.emplace_back(each.item.gpu.id, each.state);
  }
  Strings parts = {group_by_state(states)};
  if (states.empty()) parts.clear();
  if (!ahead_.empty()) parts.push_back(cat(ahead_.size(), " ahead in the queue"));
  return JobWaiting{cat("waiting for ", count_of(request_.count, "GPU"), ": ", join(parts, "; ")),
                    true};
}

void Claim::publish() {
  try {
    if (ticket_->publish()) folder_.ring();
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
    const auto& item = items.emplace_back(std::move(candidate(name).item));
    record.memory_before.push_back(item.shared ? std::nullopt : item.before.unowned_memory());
    record.errors_before.push_back(item.errors_before);
  }
  publish();
  return std::make_unique<Lease>(std::move(ticket_), std::move(items), request_);
}

Claim::Candidate& Claim::candidate(const std::string& name) {
  return *std::ranges::find(candidates_, name, &Candidate::name);
}

std::string quarantine_refusal(const gpu::Gpus& candidates, std::size_t count,
                               const Quarantine& quarantined) {
  gpu::Gpus healthy;
  std::vector<std::pair<std::string, std::string>> states;
  for (const auto& gpu : candidates) {
    if (const auto verdict = quarantined.find(gpu.id); verdict != quarantined.end()) {
      states.emplace_back(gpu.id, cat("quarantined (", verdict->second.reason, ')'));
    } else {
      healthy.push_back(gpu);
    }
  }
  if (count == 0 || !gpu::groups_for(healthy, count).empty()) return {};
  if (states.empty()) return cat("there are not ", count_of(count, "GPU"), " of one kind");
  return cat(group_by_state(states), "; ", quarantine_remedy(quarantined.at(states[0].first)));
}

}  // namespace heddle::lease
