#include "gpu/lease/status.h"

#include "gpu/lease/lease_processes.h"
#include "gpu/lease/missing_memory.h"
#include "support/os/files.h"

namespace heddle::lease {
namespace {

void add_leases(const LockFolder& folder, std::vector<GpuStatus>& statuses) {
  const auto tickets = [&] {
    const LockFolder::Guard guard(folder);
    return read_tickets(folder);
  }();
  for (const auto& ticket : tickets) {
    std::vector<pid_t> left;
    if (!ticket.alive) {
      for (const auto& process : find_lease_processes(ticket.token())) left.push_back(process.pid);
    }
    for (auto& status : statuses) {
      const auto name = lock_name(folder, status.gpu);
      if (ticket.alive && has(ticket.held, name)) status.holder = ticket;
      if (ticket.is_waiting() && has(ticket.candidates, name)) status.queue.push_back(ticket);
      if (!left.empty() && (has(ticket.held, name) || !ticket.readable))
        status.busy_with = gpu::describe_processes(left) + " of a job that died";
    }
  }
  for (auto& status : statuses) {
    if (folder.holders(lock_name(folder, status.gpu)) > 0) status.state = "leased";
  }
}

}  // namespace

std::vector<GpuStatus> survey(const gpu::Gpus& gpus) {
  std::vector<GpuStatus> statuses;
  if (gpus.empty()) return statuses;
  sync_verdicts();
  auto quarantined = read_quarantine();
  for (const auto& gpu : gpus) {
    auto& status = statuses.emplace_back(GpuStatus{gpu});
    const auto probe = gpu::open_probe(gpu);
    const auto occupancy = probe->occupancy();
    status.fault = probe->fault();
    status.uncorrected_errors = probe->uncorrected_errors();
    status.sensors = probe->sensors();
    status.compute_mode = probe->compute_mode();
    status.mps_server = occupancy.mps_server;
    status.memory_used = occupancy.memory_used;
    if (!occupancy.compute_pids().empty())
      status.busy_with = gpu::describe_processes(occupancy.compute_pids());
    status.why_unseen = occupancy.why_unseen;
    const auto verdict = quarantined.find(gpu.id);
    if (verdict == quarantined.end() || !verdict->second.is_for_memory()) continue;
    const auto memory = memory_state(verdict->second, gpu, occupancy);
    if (memory == MemoryState::returning)
      status.busy_with = "a job that has ended, whose memory is coming back";
    if (memory != MemoryState::lost) quarantined.erase(verdict);
  }
  if (SharedFolder::find(lock_folder_path())) add_leases(LockFolder(), statuses);
  for (auto& status : statuses) {
    if (status.state == "leased") status.busy_with.clear();
    const bool prohibited = status.compute_mode == gpu::ComputeMode::prohibited;
    if (!status.busy_with.empty() || (prohibited && status.state == "free")) status.state = "busy";
    if (const auto verdict = quarantined.find(status.gpu.id); verdict != quarantined.end()) {
      status.state = "quarantined";
      status.fault = verdict->second.reason;
      status.remedy = quarantine_remedy(verdict->second);
    }
  }
  return statuses;
}

}  // namespace heddle::lease
