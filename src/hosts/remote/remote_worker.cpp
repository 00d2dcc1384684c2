#include <unistd.h>

#include "hosts/dispatch/gres.h"
#include "hosts/remote/messages.h"
#include "hosts/remote/remote_agent.h"
#include "protocol/codec.h"
#include "protocol/messages.h"
#include "support/os/fd.h"
#include "support/os/process_tree.h"

namespace heddle::hosts {
namespace {

using protocol::FrameType;

void tell(protocol::Channel& agent, const Note& note) {
  agent.send(FrameType::note, protocol::pack(note));
  agent.flush();
}

/// The drivers' account of what Slurm's variables select, or else what Slurm itself says.
gpu::Gpus allocated_gpus(const Gres& gres) {
  if (auto found = gpu::Inventory::take(std::nullopt).gpus; found.size() == gres.count)
    return found;
  auto selectors = words(get_variable("CUDA_VISIBLE_DEVICES"), ",");
  if (selectors.empty()) selectors = words(get_variable("ROCR_VISIBLE_DEVICES"), ",");
  gpu::Gpus gpus(selectors.empty() ? gres.count : selectors.size(), gres.gpu());
  for (std::size_t at = 0; at < gpus.size(); ++at) {
    auto& gpu = gpus[at];
    gpu.id = gpu.key = gpu.selector = selectors.empty() ? cat(at) : selectors[at];
    if (gpu.vendor.empty()) gpu.vendor = gpu::kNvidia;
  }
  return gpus;
}

/// Slurm has decided that the job may run here, and on what.
void use_allocation(protocol::JobSpec& spec, const std::string& gres) {
  spec.gpus = {};
  spec.gpus.allocated = true;
  if (gres.empty()) {
    spec.gpus.vendors = gpu::present_vendors(std::nullopt);
    return;
  }
  spec.gpus.candidates = allocated_gpus(Gres::parse(gres));
  spec.gpus.count = spec.gpus.candidates.size();
}

/// False if the job cannot run, which has been reported.
bool prepare(protocol::Channel& agent, const AgentRequest& agent_request, protocol::JobSpec& spec) {
  try {
    const auto local_host = LocalHost::for_remote_workers(agent_request.profile);
    auto remarks = local_host.settle(spec);
    if (agent_request.gres) use_allocation(spec, *agent_request.gres);
    spec.owner = {::getppid(), inspect_process(::getppid()).value_or(ProcessInfo()).start_time};
    const auto cleanup = clear_dead_jobs(local_host.state, false);
    remarks.insert(remarks.end(), cleanup.left.begin(), cleanup.left.end());
    for (auto& text : remarks) tell(agent, Remark{std::move(text)});
    return true;
  } catch (const Error& error) {
    protocol::JobFinished finished;
    finished.message = error.what();
    agent.send(FrameType::event, protocol::serialize(finished));
    agent.flush();
    return false;
  }
}

void watch(protocol::Channel& agent, const LocalHost& local_host, std::size_t concurrent_jobs) {
  HostReport report{gpu::Inventory::take(local_host.profile.gpus),
                    local_host.slot_rule(concurrent_jobs).machine_slots};
  std::string told;
  do {
    report.refresh();
    if (auto text = protocol::pack(report); text != std::exchange(told, text)) tell(agent, report);
    wait_for_input({agent.input()}, milliseconds_until(now() + kReportInterval));
  } while (!is_readable(agent.input()));
}

void look(protocol::Channel& agent, const AgentRequest& agent_request) {
  const auto local_host = LocalHost::for_remote_workers(agent_request.profile);
  if (agent_request.purpose == kWatch) {
    watch(agent, local_host, agent_request.concurrent_jobs);
  } else if (agent_request.purpose == kCleanUp) {
    tell(agent, clear_dead_jobs(local_host.state, true));
  } else {
    auto inventory = gpu::Inventory::take(local_host.profile.gpus);
    if (agent_request.gres) inventory.hidden.clear();  // Slurm keeps those for other jobs
    tell(agent,
         Checkup::of_this_machine(inventory, local_host.slot_rule(0), local_host.isolation({})));
  }
}

}  // namespace

int run_remote_worker(int socket, int file_socket, const JobRunner& run_job) {
  protocol::Channel agent(socket, socket);
  const auto agent_request = protocol::unpack<AgentRequest>(agent.await_job());
  if (agent_request.purpose == kRunJob) {
    auto spec = protocol::parse_job_spec(agent.await_job());
    if (prepare(agent, agent_request, spec)) run_job(agent, spec, file_socket);
    return 0;
  }
  try {
    look(agent, agent_request);
  } catch (const Error& error) {
    tell(agent, Remark{error.what()});
  }
  return 0;
}

}  // namespace heddle::hosts
