#include "hosts/dispatch/dispatcher.h"

#include <algorithm>

namespace heddle::hosts {

void Dispatcher::track_new_hosts() {
  while (loads_.size() < hosts_.size()) {
    const auto& host = hosts_[loads_.size()];
    auto& load = loads_.emplace_back();
    load.slots = host.slots;
    if (host.cluster || host.kind == Host::Kind::provider) load.state = HostLoad::State::elastic;
  }
}

GpuSet Dispatcher::set_of(std::size_t host, const Strings& ids) const {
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
  candidate.refusal = placement.reason.empty() ? loads_[candidate.host].fault : placement.reason;
  candidate.count = pool.leases_later ? 0 : placement.lease.count;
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

void Dispatcher::add(int job, const plan::Demand& demand, bool leases_later) {
  track_new_hosts();
  const auto [entry, is_new] =
      pools_.try_emplace({demand, leases_later, 0}, Pool{demand, leases_later});
  auto& pool = entry->second;
  for (const auto host : is_new ? hosts_.candidates(demand) : std::vector<std::size_t>()) {
    assess(pool, pool.candidates.emplace_back(Candidate{host}));
    if (pool.candidates.back().refusal.empty()) ++pool.live;
  }
  jobs_[job] = {&pool, ++arrivals_};
  pool.queue[arrivals_] = job;
}

void Dispatcher::set_job_state(int number, JobState state) {
  auto& job = jobs_.at(number);
  auto& load = loads_[job.target->host];
  const auto before = std::exchange(job.state, state);
  if (before == JobState::running) {
    --load.running;
    --running_;
  } else if (before == JobState::parked) {
    --job.target->parked;
    job.pool->movable.erase(number);
    if (job.pool->recalled == number) job.pool->recalled.reset();
  }
  if (state == JobState::running) {
    ++load.running;
    ++running_;
  } else if (state == JobState::parked) {
    ++job.target->parked;
    if (job.promised > 0) job.pool->movable.insert(number);
    load.stalled |= job.promised > 0 && load.has_free_gpus(job.target->usable, 0);
  }
}

void Dispatcher::leave_host(int number) {
  auto& job = jobs_.at(number);
  if (job.state == JobState::queued) return;
  connected(number);
  released(number);
  set_job_state(number, JobState::queued);
  auto& load = loads_[std::exchange(job.target, nullptr)->host];
  if (load.jobs > 0) --load.jobs;
}

void Dispatcher::remove(int job) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) return;
  leave_host(job);
  found->second.pool->queue.erase(found->second.arrival);
  jobs_.erase(found);
}

void Dispatcher::put_back(int job) {
  auto& entry = jobs_.at(job);
  leave_host(job);
  entry.pool->queue[entry.arrival] = job;
  entry.pool->reported_up_to = 0;
}

void Dispatcher::rule_out(int job, const std::string& reason) {
  auto& entry = jobs_.at(job);
  const auto host = entry.target->host;
  leave_host(job);
  const auto& shared = *entry.pool;
  auto& own = pools_
                  .try_emplace({shared.demand, shared.leases_later, job},
                               Pool{shared.demand, shared.leases_later, shared.candidates})
                  .first->second;
  own.live = own.reported_up_to = 0;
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
  if (std::exchange(entry.connecting, false)) --loads_[entry.target->host].connecting;
}

void Dispatcher::park(int job, bool parked) {
  if ((jobs_.at(job).state == JobState::parked) != parked)
    set_job_state(job, parked ? JobState::parked : JobState::running);
}

void Dispatcher::wait_for_instance(int job, bool waiting) {
  if (jobs_.at(job).state == (waiting ? JobState::running : JobState::waiting_for_instance))
    set_job_state(job, waiting ? JobState::waiting_for_instance : JobState::running);
}

void Dispatcher::leased(int job, const Strings& gpus) {
  released(job);
  auto& entry = jobs_.at(job);
  auto& load = loads_[entry.target->host];
  entry.holds = set_of(entry.target->host, gpus);
  load.leased |= entry.holds;
  load.stalled = false;
}

void Dispatcher::released(int job) {
  auto& entry = jobs_.at(job);
  auto& load = loads_[entry.target->host];
  load.promised -= std::exchange(entry.promised, 0);
  load.leased &= ~std::exchange(entry.holds, {});
}

void Dispatcher::set_host_state(std::size_t host, HostLoad::State state) {
  track_new_hosts();
  if (std::exchange(loads_[host].state, state) == HostLoad::State::awaited) --awaited_hosts_;
  if (state == HostLoad::State::awaited) ++awaited_hosts_;
}

void Dispatcher::take_report(std::size_t host, const HostReport& report) {
  constexpr std::size_t kMostSlots = 1024;
  track_new_hosts();
  auto& load = loads_[host];
  Strings quarantined;
  lease::Quarantine verdicts;
  for (const auto& verdict : report.quarantined) {
    quarantined.push_back(verdict.gpu);
    verdicts[verdict.gpu] = verdict;
  }
  const bool has_changed = load.state != HostLoad::State::up || quarantined != load.quarantined;
  set_host_state(host, HostLoad::State::up);
  if (has_changed && host != kThisMachine) {
    hosts_[host].gpus.emplace(report.inventory, std::move(verdicts)).host = hosts_[host].name();
    hosts_[host].platform = report.platform;
    load.slots = std::clamp<std::size_t>(report.slots, 1, kMostSlots);
    load.quarantined = std::move(quarantined);
    load.fault.clear();
    reassess(host);
  }
  load.jobs = report.jobs;
  const auto leased = set_of(host, report.leased);
  if (std::exchange(load.leased, leased) != leased) load.stalled = false;
}

void Dispatcher::mark_down(std::size_t host, std::string why) {
  set_host_state(host, HostLoad::State::down);
  loads_[host].fault = std::move(why);
  reassess(host);
}

void Dispatcher::forget(std::size_t host) {
  set_host_state(host, HostLoad::State::unknown);
  loads_[host].fault.clear();
  reassess(host);
}

// The load on this machine matters only if the pool has another host to choose.
bool Dispatcher::is_known(const Pool& pool, const Candidate& candidate) const {
  return loads_[candidate.host].state == HostLoad::State::up ||
         loads_[candidate.host].is_elastic() || (candidate.host == kThisMachine && pool.live == 1);
}

// Once a pool has a parked job for every slot, a further job would only wait as well.
bool Dispatcher::has_room(const Candidate& candidate) const {
  const auto& load = loads_[candidate.host];
  return load.has_room() && candidate.parked < load.slots;
}

// Chooses the first host with free GPUs, or the least busy host for a job that takes none. If no
// host is free, one job joins each host's queue, so that other runs cannot starve this one.
Dispatcher::Candidate* Dispatcher::choose(Pool& pool) const {
  Candidate* best = nullptr;
  std::pair<bool, double> least{true, 0};
  bool any_unknown = false;
  for (auto& candidate : pool.candidates) {
    if (!candidate.refusal.empty()) continue;
    const bool known = is_known(pool, candidate);
    any_unknown |= !known;
    if (!known || !has_room(candidate)) continue;
    const auto& load = loads_[candidate.host];
    if (load.is_elastic() && least.first && !any_unknown) return &candidate;
    if (load.is_elastic()) break;
    const bool busy = !load.is_free_for(candidate.usable, candidate.count);
    if (pool.live == 1 || (!busy && candidate.count > 0)) return &candidate;
    if (candidate.count > 0 && load.promised > 0) continue;
    const std::pair rank{busy, load.jobs_per_slot()};
    if (best == nullptr || rank < least) {
      best = &candidate;
      least = rank;
    }
  }
  return least.first && any_unknown ? nullptr : best;
}

Dispatcher::Start Dispatcher::start(Pool& pool, Candidate& candidate) {
  const int number = pool.queue.extract(pool.queue.begin()).mapped();
  auto& job = jobs_.at(number);
  auto& load = loads_[candidate.host];
  job.target = &candidate;
  job.promised = candidate.count;
  job.connecting = candidate.host != kThisMachine && !load.is_elastic();
  load.promised += job.promised;
  if (job.connecting) ++load.connecting;
  set_job_state(number, JobState::running);
  return {number, candidate.host, hosts_.place_on(candidate.host, pool.demand)};
}

void Dispatcher::start_jobs(std::vector<Decision>& decisions) {
  std::map<std::size_t, Pool*> by_arrival;
  const auto line_up = [&](Pool& pool) {
    if (!pool.queue.empty()) by_arrival[pool.queue.begin()->first] = &pool;
  };
  for (auto& [key, pool] : pools_) line_up(pool);
  while (!by_arrival.empty() && (limit_ == 0 || running_ < limit_)) {
    auto& pool = *by_arrival.extract(by_arrival.begin()).mapped();
    if (auto* candidate = choose(pool)) {
      decisions.emplace_back(start(pool, *candidate));
      line_up(pool);
    }
  }
}

void Dispatcher::refuse_all(Pool& pool, std::vector<Decision>& decisions) {
  Strings reasons;
  for (const auto& candidate : pool.candidates) reasons.push_back(candidate.refusal);
  const auto reason = join_refusals(reasons);
  for (const auto& [arrival, job] : std::exchange(pool.queue, {})) {
    jobs_.erase(job);
    decisions.emplace_back(Refuse{job, reason});
  }
}

// This machine is asked first and alone, so that a job that can run here contacts no other host.
void Dispatcher::watch_hosts_for(const Pool& pool, std::vector<Decision>& decisions) {
  constexpr std::size_t kMostAwaited = 32;
  for (const auto& candidate : pool.candidates) {
    if (loads_[candidate.host].state != HostLoad::State::unknown || !candidate.refusal.empty() ||
        is_known(pool, candidate))
      continue;
    if (awaited_hosts_ >= kMostAwaited) return;
    set_host_state(candidate.host, HostLoad::State::awaited);
    decisions.emplace_back(WatchHost{candidate.host});
    if (candidate.host == kThisMachine) return;
  }
}

void Dispatcher::recall_from(Pool& pool, std::vector<Decision>& decisions) {
  if (pool.movable.empty() || pool.recalled || !pool.queue.empty()) return;
  const auto& job = jobs_.at(*pool.movable.begin());
  const auto is_better = [&](const Candidate& other) {
    return &other != job.target && other.refusal.empty() && is_known(pool, other) &&
           has_room(other) && loads_[other.host].is_free_for(other.usable, other.count);
  };
  if (std::ranges::none_of(pool.candidates, is_better)) return;
  pool.recalled = *pool.movable.begin();
  decisions.emplace_back(Recall{*pool.movable.begin()});
}

std::vector<Dispatcher::Decision> Dispatcher::decide() {
  std::vector<Decision> decisions;
  start_jobs(decisions);
  for (auto& [key, pool] : pools_) {
    if (pool.queue.empty() && pool.movable.empty()) continue;
    if (pool.live == 0) refuse_all(pool, decisions);
    watch_hosts_for(pool, decisions);
    recall_from(pool, decisions);
  }
  return decisions;
}

std::string Dispatcher::why_queued(const Pool& pool) const {
  constexpr std::size_t kNamed = 3;
  if (limit_ != 0 && running_ >= limit_)
    return cat("the run may have ", count_of(limit_, "job"), " at once (--concurrent-jobs)");
  Strings silent;
  Strings full;
  for (const auto& candidate : pool.candidates) {
    auto& names = is_known(pool, candidate) ? full : silent;
    if (candidate.refusal.empty() && names.size() < kNamed)
      names.push_back(printable(hosts_[candidate.host].name()));
  }
  return silent.empty() ? "other jobs of this run come first on " + join(full)
                        : "there is no answer yet from " + join(silent);
}

std::vector<Dispatcher::Wait> Dispatcher::changed_waits() {
  std::vector<Wait> waits;
  for (auto& [key, pool] : pools_) {
    if (pool.queue.empty()) continue;
    if (const auto reason = why_queued(pool); reason != std::exchange(pool.reported_reason, reason))
      pool.reported_up_to = 0;
    for (auto each = pool.queue.upper_bound(pool.reported_up_to); each != pool.queue.end(); ++each)
      waits.push_back({each->second, pool.reported_reason});
    pool.reported_up_to = pool.queue.rbegin()->first;
  }
  return waits;
}

}  // namespace heddle::hosts
