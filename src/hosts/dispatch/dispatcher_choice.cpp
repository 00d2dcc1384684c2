#include <algorithm>

#include "hosts/dispatch/dispatcher.h"

namespace heddle::hosts {
namespace {

/// By default sshd drops connections when more than ten have yet to log in.
constexpr std::size_t kMostConnecting = 4;
constexpr std::size_t kMostWatches = 32;

}  // namespace

// What else runs on this machine matters only if there is a choice.
bool Dispatcher::is_known(const Pool& pool, const Candidate& candidate) const {
  return uses_[candidate.host].state == Use::State::up ||
         (candidate.host == kThisMachine && pool.live == 1);
}

// A further job like those that are parked would only be one more process that waits.
bool Dispatcher::has_room(const Candidate& candidate) const {
  const auto& use = uses_[candidate.host];
  return use.running < use.slots && candidate.parked < use.slots &&
         use.connecting < kMostConnecting;
}

bool Dispatcher::is_free(const Candidate& candidate) const {
  const auto& use = uses_[candidate.host];
  if (use.jobs >= use.slots) return false;
  return candidate.count == 0 || (!use.stalled && (candidate.usable & ~use.leased).count() >=
                                                      use.promised + candidate.count);
}

// The first host with free GPUs, or for a job that takes none the least busy one. If none is free,
// one job joins each host's queue, so that other runs cannot starve this one.
Dispatcher::Candidate* Dispatcher::choose(Pool& pool) const {
  Candidate* best = nullptr;
  std::pair<bool, double> least{true, 0};
  bool is_open = false;
  for (auto& candidate : pool.candidates) {
    if (!candidate.refusal.empty()) continue;
    const bool known = is_known(pool, candidate);
    is_open |= !known;
    if (!known || !has_room(candidate)) continue;
    const auto& use = uses_[candidate.host];
    if (use.elastic && least.first && !is_open) return &candidate;
    if (use.elastic) break;
    const bool busy = !is_free(candidate);
    if (pool.live == 1 || (!busy && candidate.count > 0)) return &candidate;
    if (candidate.count > 0 && use.promised > 0) continue;
    const std::pair load{busy, static_cast<double>(std::max(use.jobs, use.running)) /
                                   static_cast<double>(use.slots)};
    if (best == nullptr || load < least) {
      best = &candidate;
      least = load;
    }
  }
  return least.first && is_open ? nullptr : best;
}

Dispatcher::Start Dispatcher::start(Pool& pool, Candidate& candidate) {
  const int number = pool.queue.extract(pool.queue.begin()).mapped();
  auto& job = jobs_.at(number);
  auto& use = uses_[candidate.host];
  job.place = &candidate;
  job.promised = candidate.count;
  job.connecting = !hosts_[candidate.host].settings.access.ssh.empty() && !use.elastic;
  use.promised += job.promised;
  if (job.connecting) ++use.connecting;
  ++use.running;
  ++running_;
  return {number, candidate.host, hosts_.place_on(candidate.host, pool.demand)};
}

void Dispatcher::start_what_can(std::vector<Order>& orders) {
  std::map<std::size_t, Pool*> by_arrival;
  const auto line_up = [&](Pool& pool) {
    if (!pool.queue.empty()) by_arrival[pool.queue.begin()->first] = &pool;
  };
  for (auto& [key, pool] : pools_) line_up(pool);
  while (!by_arrival.empty() && (limit_ == 0 || running_ < limit_)) {
    auto& pool = *by_arrival.extract(by_arrival.begin()).mapped();
    if (auto* candidate = choose(pool)) {
      orders.emplace_back(start(pool, *candidate));
      line_up(pool);
    }
  }
}

void Dispatcher::refuse_all(Pool& pool, std::vector<Order>& orders) {
  Strings reasons;
  for (const auto& candidate : pool.candidates) reasons.push_back(candidate.refusal);
  const auto reason = join_refusals(reasons);
  for (const auto& [arrival, job] : std::exchange(pool.queue, {})) {
    jobs_.erase(job);
    orders.emplace_back(Refuse{job, reason});
  }
}

// This machine is asked first and alone, so that a job which it can take troubles no other.
void Dispatcher::survey_for(const Pool& pool, std::vector<Order>& orders) {
  for (const auto& candidate : pool.candidates) {
    if (uses_[candidate.host].state != Use::State::unknown || !candidate.refusal.empty() ||
        is_known(pool, candidate))
      continue;
    if (surveying_ >= kMostWatches) return;
    set_state(candidate.host, Use::State::surveying);
    orders.emplace_back(HostWatch{candidate.host});
    if (candidate.host == kThisMachine) return;
  }
}

void Dispatcher::recall_from(Pool& pool, std::vector<Order>& orders) {
  if (pool.movable.empty() || pool.recalling || !pool.queue.empty()) return;
  auto& job = jobs_.at(*pool.movable.begin());
  const auto is_better = [&](const Candidate& other) {
    return &other != job.place && other.refusal.empty() && is_known(pool, other) &&
           has_room(other) && is_free(other);
  };
  if (std::ranges::none_of(pool.candidates, is_better)) return;
  pool.recalling = job.recalled = true;
  orders.emplace_back(Recall{*pool.movable.begin()});
}

std::vector<Dispatcher::Order> Dispatcher::decide() {
  std::vector<Order> orders;
  start_what_can(orders);
  for (auto& [key, pool] : pools_) {
    if (pool.queue.empty() && pool.movable.empty()) continue;
    if (pool.live == 0) refuse_all(pool, orders);
    survey_for(pool, orders);
    recall_from(pool, orders);
  }
  return orders;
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
    if (const auto reason = why_queued(pool); reason != std::exchange(pool.reason_told, reason))
      pool.told_up_to = 0;
    for (auto each = pool.queue.upper_bound(pool.told_up_to); each != pool.queue.end(); ++each)
      waits.push_back({each->second, pool.reason_told});
    pool.told_up_to = pool.queue.rbegin()->first;
  }
  return waits;
}

}  // namespace heddle::hosts
