// Keeps account of jobs and hosts. dispatcher_choice.cpp decides from that.

#include "hosts/dispatch/dispatcher.h"

#include <algorithm>

namespace heddle::hosts {

void Dispatcher::learn_of_new_hosts() {
  while (uses_.size() < hosts_.size()) {
    const auto& host = hosts_[uses_.size()];
    auto& use = uses_.emplace_back();
    use.slots = host.slots;
    use.elastic = host.kind >= Host::Kind::slurm;
    if (use.elastic) use.state = Use::State::up;
  }
}

Dispatcher::GpuSet Dispatcher::set_of(std::size_t host, const Strings& ids) const {
  GpuSet set;
  const auto& known = hosts_[host].gpus;
  if (ids.empty() || !known) return set;
  const auto& gpus = known->inventory().gpus;
  for (std::size_t at = 0; at < std::min(gpus.size(), kMostGpus); ++at)
    set[at] = has(ids, gpus[at].id);
  return set;
}

void Dispatcher::assess(const Pool& pool, Candidate& candidate) const {
  if (candidate.ruled_out) return;
  const auto placement = hosts_.place_on(candidate.host, pool.demand);
  candidate.refusal = placement.reason.empty() ? uses_[candidate.host].fault : placement.reason;
  candidate.count = pool.for_span ? 0 : placement.lease.count;
  candidate.usable = set_of(candidate.host, protocol::ids_of(placement.lease.candidates));
}

void Dispatcher::reassess(std::size_t host) {
  for (auto& [key, pool] : pools_) {
    const auto candidate = std::ranges::lower_bound(pool.candidates, host, {}, &Candidate::host);
    if (candidate == pool.candidates.end() || candidate->host != host) continue;
    if (candidate->refusal.empty()) --pool.live;
    assess(pool, *candidate);
    if (candidate->refusal.empty()) ++pool.live;
  }
}

void Dispatcher::add(int job, const plan::Demand& demand, bool for_span) {
  learn_of_new_hosts();
  const auto [entry, is_new] = pools_.try_emplace({demand, for_span, 0}, Pool{demand, for_span});
  auto& pool = entry->second;
  for (const auto host : is_new ? hosts_.candidates(demand) : std::vector<std::size_t>()) {
    assess(pool, pool.candidates.emplace_back(Candidate{host}));
    if (pool.candidates.back().refusal.empty()) ++pool.live;
  }
  jobs_[job] = {&pool, ++arrivals_};
  pool.queue[arrivals_] = job;
}

void Dispatcher::leave_host(int number, QueuedJob& job) {
  if (job.place == nullptr) return;
  connected(number);
  set_aside(number, false);
  park(number, false);
  released(number);
  auto& use = uses_[job.place->host];
  --use.running;
  --running_;
  if (use.jobs > 0) --use.jobs;
  job.place = nullptr;
}

void Dispatcher::remove(int job) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) return;
  leave_host(job, found->second);
  found->second.pool->queue.erase(found->second.arrival);
  jobs_.erase(found);
}

void Dispatcher::put_back(int job) {
  auto& entry = jobs_.at(job);
  leave_host(job, entry);
  entry.pool->queue[entry.arrival] = job;
  entry.pool->told_up_to = 0;
}

void Dispatcher::rule_out(int job, const std::string& reason) {
  auto& entry = jobs_.at(job);
  const auto host = entry.place->host;
  leave_host(job, entry);
  const auto& shared = *entry.pool;
  auto& own = pools_
                  .try_emplace({shared.demand, shared.for_span, job},
                               Pool{shared.demand, shared.for_span, shared.candidates})
                  .first->second;
  own.live = own.told_up_to = 0;
  for (auto& candidate : own.candidates) {
    candidate.parked = 0;
    candidate.ruled_out |= candidate.host == host;
    if (candidate.host == host) candidate.refusal = reason;
    if (candidate.refusal.empty()) ++own.live;
  }
  entry.pool = &own;
  own.queue[entry.arrival] = job;
}

void Dispatcher::connected(int job) {
  auto& entry = jobs_.at(job);
  if (std::exchange(entry.connecting, false)) --uses_[entry.place->host].connecting;
}

void Dispatcher::park(int job, bool parked) {
  auto& entry = jobs_.at(job);
  if (parked) set_aside(job, false);
  if (std::exchange(entry.parked, parked) == parked) return;
  auto& place = *entry.place;
  auto& use = uses_[place.host];
  if (parked) {
    ++place.parked;
    --use.running;
    --running_;
    if (entry.promised > 0) entry.pool->movable.insert(job);
    use.stalled |= entry.promised > 0 && (place.usable & ~use.leased).count() >= use.promised;
  } else {
    --place.parked;
    ++use.running;
    ++running_;
    entry.pool->movable.erase(job);
    if (std::exchange(entry.recalled, false)) entry.pool->recalling = false;
  }
}

void Dispatcher::set_aside(int job, bool aside) {
  auto& entry = jobs_.at(job);
  if (entry.parked || std::exchange(entry.aside, aside) == aside) return;
  for (auto* count : {&uses_[entry.place->host].running, &running_})
    *count = aside ? *count - 1 : *count + 1;
}

void Dispatcher::leased(int job, const Strings& gpus) {
  released(job);
  auto& entry = jobs_.at(job);
  auto& use = uses_[entry.place->host];
  entry.holds = set_of(entry.place->host, gpus);
  use.leased |= entry.holds;
  use.stalled = false;
}

void Dispatcher::released(int job) {
  auto& entry = jobs_.at(job);
  auto& use = uses_[entry.place->host];
  use.promised -= std::exchange(entry.promised, 0);
  use.leased &= ~std::exchange(entry.holds, {});
}

void Dispatcher::set_state(std::size_t host, Use::State state) {
  learn_of_new_hosts();
  if (std::exchange(uses_[host].state, state) == Use::State::surveying) --surveying_;
  if (state == Use::State::surveying) ++surveying_;
}

void Dispatcher::surveyed(std::size_t host, const HostReport& report) {
  constexpr std::size_t kMostSlots = 1024;
  learn_of_new_hosts();
  auto& use = uses_[host];
  Strings quarantined;
  lease::Quarantine verdicts;
  for (const auto& verdict : report.quarantined) {
    quarantined.push_back(verdict.gpu);
    verdicts[verdict.gpu] = verdict;
  }
  const bool is_news = use.state != Use::State::up || quarantined != use.quarantined;
  set_state(host, Use::State::up);
  if (is_news && host != kThisMachine) {
    hosts_[host].gpus.emplace(report.inventory, std::move(verdicts)).host = hosts_[host].name();
    use.slots = std::clamp<std::size_t>(report.slots, 1, kMostSlots);
    use.quarantined = std::move(quarantined);
    use.fault.clear();
    reassess(host);
  }
  use.jobs = report.jobs;
  const auto leased = set_of(host, report.leased);
  if (std::exchange(use.leased, leased) != leased) use.stalled = false;
}

void Dispatcher::lost(std::size_t host, std::string why) {
  set_state(host, Use::State::down);
  uses_[host].fault = std::move(why);
  reassess(host);
}

void Dispatcher::forget(std::size_t host) {
  set_state(host, Use::State::unknown);
  uses_[host].fault.clear();
  reassess(host);
}

}  // namespace heddle::hosts
