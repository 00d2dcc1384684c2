#include <unistd.h>

#include "hosts/dispatch/gres.h"
#include "hosts/remote/messages.h"
#include "hosts/remote/steward.h"
#include "protocol/codec.h"
#include "protocol/messages.h"
#include "support/os/fd.h"
#include "support/os/process_tree.h"

namespace heddle::remote {
namespace {

using protocol::FrameType;

void tell(protocol::Channel& steward, const Note& note) {
  steward.send(FrameType::note, protocol::pack(note));
  steward.flush();
}

/// The drivers' account of what Slurm's variables select, or else what Slurm itself says.
gpu::Gpus allocated_gpus(const fleet::Gres& gres) {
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
  spec.gpus.candidates = allocated_gpus(fleet::Gres::parse(gres));
  spec.gpus.count = spec.gpus.candidates.size();
}

/// False if the job cannot run, which has been reported.
bool prepare(protocol::Channel& steward, const Mission& mission, protocol::JobSpec& spec) {
  try {
    const auto site = fleet::Site::for_guests(mission.profile);
    auto remarks = site.settle(spec);
    if (mission.gres) use_allocation(spec, *mission.gres);
    spec.owner = {::getppid(), inspect_process(::getppid()).value_or(ProcessInfo()).start_time};
    const auto cleanup = fleet::clear_dead_jobs(site.state, false);
    remarks.insert(remarks.end(), cleanup.left.begin(), cleanup.left.end());
    for (auto& text : remarks) tell(steward, Remark{std::move(text)});
    return true;
  } catch (const Error& error) {
    protocol::JobFinished finished;
    finished.message = error.what();
    steward.send(FrameType::event, protocol::serialize(finished));
    steward.flush();
    return false;
  }
}

void watch(protocol::Channel& steward, const fleet::Site& site, std::size_t concurrent_jobs) {
  fleet::HostReport report{gpu::Inventory::take(site.profile.gpus),
                           site.slot_rule(concurrent_jobs).machine_slots};
  std::string told;
  do {
    report.refresh();
    if (auto text = protocol::pack(report); text != std::exchange(told, text))
      tell(steward, report);
    wait_for_input({steward.input()}, milliseconds_until(now() + fleet::kReportInterval));
  } while (!is_readable(steward.input()));
}

void look(protocol::Channel& steward, const Mission& mission) {
  const auto site = fleet::Site::for_guests(mission.profile);
  if (mission.purpose == kWatch) {
    watch(steward, site, mission.concurrent_jobs);
  } else if (mission.purpose == kCleanUp) {
    tell(steward, fleet::clear_dead_jobs(site.state, true));
  } else {
    auto inventory = gpu::Inventory::take(site.profile.gpus);
    if (mission.gres) inventory.hidden.clear();  // Slurm keeps those for other jobs
    tell(steward,
         fleet::Checkup::of_this_machine(inventory, site.slot_rule(0), site.isolation({})));
  }
}

}  // namespace

int serve_as_guest(int socket, int supply_socket, const JobRunner& run_job) {
  protocol::Channel steward(socket, socket);
  const auto mission = protocol::unpack<Mission>(steward.await_job());
  if (mission.purpose == kRunJob) {
    auto spec = protocol::parse_job_spec(steward.await_job());
    if (prepare(steward, mission, spec)) run_job(steward, spec, supply_socket);
    return 0;
  }
  try {
    look(steward, mission);
  } catch (const Error& error) {
    tell(steward, Remark{error.what()});
  }
  return 0;
}

}  // namespace heddle::remote
