#include "gpu/lease/candidate_gpus.h"

#include <algorithm>
#include <utility>

#include "gpu/lease/missing_memory.h"

namespace heddle::lease {
namespace {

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

void quarantine_if_faulty(const gpu::Gpu& gpu, const std::string& fault, Waiter& waiter) {
  if (fault.empty()) return;
  const auto quarantined = read_quarantine();
  if (const auto found = quarantined.find(gpu.id);
      found != quarantined.end() && !found->second.is_for_memory())
    return;
  waiter.found_faulty({gpu.id, fault, false});
  quarantine(gpu.id, fault);
}

/// Holds a name in the lock folder for this object's lifetime, unless another holder has it.
class SoleHold {
 public:
  SoleHold(const LockFolder& folder, std::string name) : folder_(folder), name_(std::move(name)) {
    const LockFolder::Guard guard(folder);
    held_ = guard && folder.holders(name_) == 0;
    if (held_) folder.hold(name_);
  }
  SoleHold(const SoleHold&) = delete;
  SoleHold& operator=(const SoleHold&) = delete;
  ~SoleHold() {
    if (held_) folder_.drop(name_);
  }

  explicit operator bool() const { return held_; }

 private:
  const LockFolder& folder_;
  std::string name_;
  bool held_ = false;
};

}  // namespace

CandidateGpus::CandidateGpus(const LockFolder& folder, protocol::GpuRequest request)
    : folder_(folder), request_(std::move(request)) {
  if (request_.count == 0) return;
  for (const auto& gpu : request_.candidates) {
    auto name = lock_name(folder, gpu);
    // When this claim runs inside another lease of the GPU, the work on the GPU belongs to that
    // lease and is tolerated.
    const bool shared = request_.share || name != "gpu " + gpu.key;
    candidates_.push_back({{gpu, gpu::open_probe(gpu), {}, {}, shared}, std::move(name)});
  }
  sync_verdicts();
}

Strings CandidateGpus::names() const {
  Strings names;
  for (const auto& each : candidates_) names.push_back(each.name);
  return names;
}

void CandidateGpus::begin_attempt(Waiter& waiter) {
  for (auto& each : candidates_) {
    each.examined = false;
    if (each.busy || each.prohibited) examine({each.name}, waiter);
  }
}

void CandidateGpus::examine(const Strings& names, Waiter& waiter) {
  for (auto& each : candidates_) {
    if (!has(names, each.name) || std::exchange(each.examined, true)) continue;
    auto& item = each.item;
    quarantine_if_faulty(item.gpu, item.probe->fault(), waiter);
    item.before = item.probe->occupancy();
    item.errors_before = item.probe->uncorrected_errors();
    each.busy = !item.shared && !item.before.compute_pids().empty();
    each.prohibited = item.probe->compute_mode() == gpu::ComputeMode::prohibited;
  }
}

bool CandidateGpus::are_examined(const Strings& names) const {
  return std::ranges::all_of(
      candidates_, [&](const Candidate& each) { return each.examined || !has(names, each.name); });
}

std::string CandidateGpus::check_health(const gpu::Gpu& gpu, Waiter& waiter) const {
  return run_health_check(request_, gpu, inherited_environment(),
                          [&] { return !waiter.sleep(-1, 0); });
}

void CandidateGpus::inspect_after(const Ticket& dead, Waiter& waiter) {
  constexpr std::string_view kWhen = " (found after a job that died)";
  const auto count =
      std::min({dead.held.size(), dead.memory_before.size(), dead.errors_before.size()});
  for (std::size_t at = 0; at < count; ++at) {
    const auto own = std::ranges::find(candidates_, dead.held[at], &Candidate::name);
    if (own == candidates_.end() || folder_.holders(own->name) > 0) continue;
    const auto& item = own->item;
    auto fault = item.probe->errors_since(dead.errors_before[at]);
    if (auto missing = missing_memory(item.gpu, dead.memory_before[at], item.probe->occupancy());
        missing && fault.empty()) {
      missing->reason += kWhen;
      quarantine_for_memory(*missing);
      continue;
    }
    if (fault.empty()) fault = check_health(item.gpu, waiter);
    if (!fault.empty()) quarantine_if_faulty(item.gpu, cat(fault, kWhen), waiter);
  }
}

bool CandidateGpus::review_memory(Candidate& candidate, const Verdict& verdict, Waiter& waiter) {
  const auto& gpu = candidate.item.gpu;
  const auto occupancy = candidate.item.probe->occupancy();
  const auto state = memory_state(verdict, gpu, occupancy);
  if (state == MemoryState::lost) {
    if (candidate.awaits_memory) waiter.found_faulty({gpu.id, verdict.reason, false});
    return true;
  }
  const SoleHold hold(folder_, candidate.name);
  if (!hold) return false;
  if (state == MemoryState::returning) {
    if (const auto renewed = with_progress(verdict, occupancy))
      revise_quarantine(verdict, *renewed);
    return false;
  }
  // The last holder skipped the health check, because the check can fail for lack of memory.
  quarantine_if_faulty(gpu, check_health(gpu, waiter), waiter);
  revise_quarantine(verdict, {.gpu = gpu.id, .quarantined = false});
  candidate.examined = false;
  return false;
}

Quarantine CandidateGpus::review_quarantine(Waiter& waiter) {
  if (request_.count == 0) return {};
  auto quarantined = read_quarantine();
  for (auto& each : candidates_) {
    const auto& id = each.item.gpu.id;
    const auto is_for_memory = [&] {
      return quarantined.contains(id) && quarantined.at(id).is_for_memory();
    };
    const bool is_open = is_for_memory() && !review_memory(each, quarantined.at(id), waiter);
    if (is_open) {
      auto latest = read_quarantine();
      quarantined.erase(id);
      quarantined.insert(latest.extract(id));
    }
    each.awaits_memory = is_open && is_for_memory();
    if (each.awaits_memory) quarantined.erase(id);
  }
  return quarantined;
}

std::string CandidateGpus::refusal(const Quarantine& quarantined) const {
  auto reason = quarantine_refusal(request_.candidates, request_.count, quarantined);
  if (!reason.empty() || request_.count == 0) return reason;
  gpu::Gpus usable;
  Strings prohibited;
  for (const auto& each : candidates_) {
    if (quarantined.contains(each.item.gpu.id)) continue;
    if (each.prohibited) {
      prohibited.push_back(
          cat(printable(each.item.gpu.id), " is ", gpu::describe_prohibition(each.item.gpu)));
    } else {
      usable.push_back(each.item.gpu);
    }
  }
  return gpu::groups_for(usable, request_.count).empty() ? join(prohibited, "; ") : "";
}

bool CandidateGpus::update_state(Candidate& candidate, bool locked,
                                 const std::vector<Ticket>& tickets,
                                 const DeadLeaseCleaner& cleaner) {
  candidate.state = locked ? "held by a process whose record is gone" : "";
  if (locked) candidate.busy = candidate.examined = false;
  for (const auto& ticket : tickets) {
    const bool names_it = has(ticket.held, candidate.name);
    if (ticket.alive && names_it) candidate.state = "held by " + ticket.describe();
    if (ticket.alive || cleaner.has_cleared(ticket) || (!names_it && ticket.readable)) continue;
    const auto unkillable = cleaner.unkillable(ticket);
    candidate.state = unkillable.empty()
                          ? "being cleaned up after a job that died"
                          : cat("still used by ", gpu::describe_processes(unkillable),
                                " of a job that died, which belonged to ", ticket.describe());
    if (!unkillable.empty()) return false;
  }
  if (candidate.prohibited) {
    candidate.state = gpu::describe_prohibition(candidate.item.gpu);
    return false;
  }
  if (candidate.awaits_memory) candidate.state = "getting back the memory of a job that has ended";
  if (!candidate.state.empty() || !candidate.busy) return true;
  candidate.state = cat("busy with ", gpu::describe_processes(candidate.item.before.compute_pids()),
                        ", outside heddle", kShareGpuHint);
  return false;
}

std::vector<Strings> CandidateGpus::assess(const Quarantine& quarantined,
                                           const std::vector<Ticket>& tickets,
                                           const DeadLeaseCleaner& cleaner,
                                           std::set<std::string>& taken) {
  gpu::Gpus usable;
  for (auto& each : candidates_) {
    const bool worth_it = update_state(each, taken.contains(each.name), tickets, cleaner);
    if (quarantined.contains(each.item.gpu.id)) {
      each.state = "quarantined";
    } else if (worth_it) {
      usable.push_back(each.item.gpu);
    }
    if (!each.state.empty()) taken.insert(each.name);
  }
  std::vector<Strings> wants;
  for (const auto& group : gpu::groups_for(usable, request_.count)) {
    auto& names = wants.emplace_back();
    for (const auto& each : candidates_) {
      if (has(protocol::ids_of(group), each.item.gpu.id)) names.push_back(each.name);
    }
  }
  return wants;
}

std::string CandidateGpus::describe_states() const {
  std::vector<std::pair<std::string, std::string>> states;
  for (const auto& each : candidates_) {
    if (!each.state.empty()) states.emplace_back(each.item.gpu.id, each.state);
  }
  return group_by_state(states);
}

bool CandidateGpus::may_have_become_free() const {
  return std::ranges::any_of(candidates_, [](const Candidate& each) {
    return each.awaits_memory || (each.busy && each.item.probe->occupancy().compute_pids().empty());
  });
}

Lease::Item CandidateGpus::take(const std::string& name) {
  return std::move(std::ranges::find(candidates_, name, &Candidate::name)->item);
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
