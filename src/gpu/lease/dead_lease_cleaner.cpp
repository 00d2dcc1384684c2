#include "gpu/lease/dead_lease_cleaner.h"

#include <unistd.h>

#include <csignal>

#include "gpu/lease/lease_processes.h"
#include "support/base/error.h"
#include "support/os/machine.h"

namespace heddle::lease {
namespace {

/// SIGTERM is sent first, because an immediate SIGKILL can leak GPU memory on ROCm.
constexpr double kKillAfterSeconds = 2.5;
constexpr double kGiveUpAfterSeconds = 10;

}  // namespace

void DeadLeaseCleaner::sweep(const LockFolder& folder, const Inspector& inspect) {
  busy_ = false;
  for (const auto& ticket : read_dead_tickets(folder, own_)) {
    if (has_cleared(ticket)) continue;
    if (has(enclosing_leases(), ticket.token()))
      throw Error("this process runs under a lease whose holder has died; start it afresh");
    advance(folder, ticket, inspect);
  }
}

void DeadLeaseCleaner::advance(const LockFolder& folder, const Ticket& dead,
                               const Inspector& inspect) {
  auto& progress = progress_[dead.name];
  const bool own = dead.user == ::geteuid();
  const double spent = now() - progress.began;
  const auto tagged_processes = find_lease_processes(dead.token());
  progress.unkillable.clear();
  for (const auto& process : tagged_processes) {
    if (!own || user_of(process.pid) != ::geteuid() || spent >= kGiveUpAfterSeconds) {
      progress.unkillable.push_back(process.pid);
    } else if (spent >= kKillAfterSeconds) {
      send_signal(process, SIGKILL);
    } else if (progress.asked.emplace(process.pid, process.start_time).second) {
      send_signal(process, SIGTERM);
      send_signal(process, SIGCONT);
    }
  }
  if (!tagged_processes.empty()) {
    busy_ |= progress.unkillable.size() < tagged_processes.size();
    return;
  }
  // Another user's ticket cannot be removed, so a quarantine must not be based on it.
  if (own && dead.boot == boot_id()) inspect(dead);
  progress.cleared = true;
  if (remove_ticket(folder, dead.name)) folder.notify();
}

bool DeadLeaseCleaner::has_cleared(const Ticket& dead) const {
  if (dead.readable && dead.held.empty()) return true;
  const auto found = progress_.find(dead.name);
  return found != progress_.end() && found->second.cleared;
}

std::vector<pid_t> DeadLeaseCleaner::unkillable(const Ticket& dead) const {
  const auto found = progress_.find(dead.name);
  return found == progress_.end() ? std::vector<pid_t>() : found->second.unkillable;
}

}  // namespace heddle::lease
