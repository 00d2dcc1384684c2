#include "job/isolation/gpus/gpu_obstacles.h"

#include "gpu/devices/probe.h"
#include "job/isolation/gpus/devices.h"
#include "job/isolation/gpus/mps.h"
#include "support/base/error.h"

namespace heddle::isolation {

std::string sandbox_obstacle(const protocol::IsolationSpec& settings, const protocol::Gpu& gpu) {
  if (const auto lack = make_required_files({gpu}); !lack.empty())
    return cat("the sandbox cannot be given the GPU ", printable(gpu.id), ": ", lack);
  return shared_mps_folder(settings).empty() ? mps_obstacle(gpu) : "";
}

std::string mps_obstacle(const protocol::Gpu& gpu) {
  if (gpu.vendor != protocol::kNvidia || gpu.source.empty()) return {};
  try {
    const auto probe = gpu::open_probe(gpu);
    if (probe->compute_mode() != gpu::ComputeMode::exclusive || !probe->occupancy().mps_server)
      return {};
  } catch (const Error&) {
    return {};  // the claim reports a driver that does not answer
  }
  return cat("this job cannot compute on the GPU ", printable(gpu.id), ": ", kMpsHoldsCard, "; ",
             kMpsRemedy);
}

}  // namespace heddle::isolation
