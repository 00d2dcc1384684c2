#include <unistd.h>

#include "hosts/local/local_host.h"
#include "hosts/remote/remote_agent.h"
#include "hosts/transport/messages.h"
#include "protocol/job_endings.h"
#include "support/os/fd.h"
#include "support/os/process_tree.h"

namespace heddle::hosts {
namespace {

/// Returns the GPUs that the cluster's variables select, as the drivers describe them if they can.
gpu::Gpus find_allocated(const AllocatedGpus& allocated) {
  if (auto found = gpu::Inventory::take(std::nullopt).gpus; found.size() == allocated.count)
    return found;
  auto selectors = words(get_variable("CUDA_VISIBLE_DEVICES"), ",");
  if (selectors.empty()) selectors = words(get_variable("ROCR_VISIBLE_DEVICES"), ",");
  gpu::Gpus gpus(selectors.empty() ? allocated.count : selectors.size(), allocated.description);
  for (std::size_t at = 0; at < gpus.size(); ++at) {
    auto& gpu = gpus[at];
    gpu.id = gpu.key = gpu.selector = selectors.empty() ? cat(at) : selectors[at];
    if (gpu.vendor.empty()) gpu.vendor = gpu::kNvidia;
  }
  return gpus;
}

/// The cluster has decided that the job may run here, and on what.
void use_allocation(protocol::JobSpec& spec, const AllocatedGpus& allocated) {
  spec.gpus = {};
  spec.gpus.allocated = true;
  if (allocated.count == 0) {
    spec.gpus.vendors = gpu::present_vendors(std::nullopt);
    return;
  }
  spec.gpus.candidates = find_allocated(allocated);
  spec.gpus.count = spec.gpus.candidates.size();
}

/// Returns false if the job cannot run, after reporting why.
bool prepare(protocol::Channel& agent, const AgentRequest& request, protocol::JobSpec& spec) {
  try {
    const auto local_host = LocalHost::for_remote_workers(request.profile);
    auto remarks = local_host.complete_spec(spec);
    if (request.allocated_gpus) use_allocation(spec, *request.allocated_gpus);
    spec.owner = {::getppid(), inspect_process(::getppid()).value_or(ProcessInfo()).start_time};
    const auto cleanup = clear_dead_jobs(local_host.state, false);
    remarks.insert(remarks.end(), cleanup.left.begin(), cleanup.left.end());
    for (auto& text : remarks) agent.send_now(Remark{std::move(text)});
    return true;
  } catch (const Error& error) {
    agent.send_now(protocol::job_failed(error.what()));
    return false;
  }
}

void watch(protocol::Channel& agent, const LocalHost& local_host, std::size_t concurrent_jobs) {
  HostReport report{gpu::Inventory::take(local_host.profile.gpus),
                    local_host.slot_rule(concurrent_jobs).machine_slots};
  std::string last_sent;
  do {
    report.refresh();
    if (auto text = protocol::pack(report); text != std::exchange(last_sent, text))
      agent.send_now(report);
    wait_for_input({agent.input()}, milliseconds_until(now() + kReportInterval));
  } while (!is_readable(agent.input()));
}

void inspect(protocol::Channel& agent, const AgentRequest& request) {
  const auto local_host = LocalHost::for_remote_workers(request.profile);
  if (request.purpose == AgentRequest::Purpose::watch) {
    watch(agent, local_host, request.concurrent_jobs);
  } else if (request.purpose == AgentRequest::Purpose::clean_up) {
    agent.send_now(clear_dead_jobs(local_host.state, true));
  } else {
    auto inventory = gpu::Inventory::take(local_host.profile.gpus);
    // A cluster hides the GPUs that it keeps for other jobs.
    if (request.allocated_gpus) inventory.hidden.clear();
    agent.send_now(Checkup::of_this_machine(
        inventory, local_host.slot_rule(0),
        local_host.isolation({.policy = protocol::JobPolicy::for_job(false)})));
  }
}

}  // namespace

int run_remote_worker(int socket, int file_socket, const JobRunner& run_job) {
  protocol::Channel agent(socket, socket);
  const auto request = agent.await_start<AgentRequest>();
  if (request.purpose == AgentRequest::Purpose::run_job) {
    auto spec = agent.await_start<protocol::JobSpec>();
    if (prepare(agent, request, spec)) run_job(agent, spec, file_socket);
    return 0;
  }
  try {
    inspect(agent, request);
  } catch (const Error& error) {
    agent.send_now(Remark{error.what()});
  }
  return 0;
}

}  // namespace heddle::hosts
