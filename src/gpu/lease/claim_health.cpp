// How a claim checks the GPUs that it may get, and why it may never get them.

#include <algorithm>

#include "gpu/lease/claim.h"
#include "gpu/lease/health.h"
#include "gpu/lease/missing_memory.h"
#include "support/base/error.h"

namespace heddle::lease {
namespace {

void set_aside(const gpu::Gpu& gpu, const std::string& fault, Claim::Waiter& waiter) {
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

void Claim::examine(Candidate& candidate, Waiter& waiter) {
  auto& item = candidate.item;
  candidate.examined = true;
  set_aside(item.gpu, item.probe->fault(), waiter);
  item.before = item.probe->occupancy();
  item.errors_before = item.probe->uncorrected_errors();
  candidate.busy = !item.shared && !item.before.workers().empty();
  candidate.prohibited = item.probe->compute_mode() == gpu::ComputeMode::prohibited;
}

std::string Claim::check_health(const gpu::Gpu& gpu, Waiter& waiter) const {
  return run_health_check(request_, gpu, inherited_environment(),
                          [&] { return !waiter.sleep(-1, 0); });
}

void Claim::inspect_after(const Ticket& dead, Waiter& waiter) {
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
    if (!fault.empty()) set_aside(item.gpu, cat(fault, kWhen), waiter);
  }
}

bool Claim::review_memory(Candidate& candidate, const Verdict& verdict, Waiter& waiter) {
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
  set_aside(gpu, check_health(gpu, waiter), waiter);
  revise_quarantine(verdict, {.gpu = gpu.id, .quarantined = false});
  candidate.examined = false;
  return false;
}

Quarantine Claim::review_quarantine(Waiter& waiter) {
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

std::string Claim::refusal(const Quarantine& quarantined) const {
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

}  // namespace heddle::lease
