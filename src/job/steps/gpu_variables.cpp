#include "job/steps/gpu_variables.h"

#include "gpu/devices/visibility.h"

namespace heddle::job {

GpuVariables::GpuVariables(const protocol::GpuRequest& request, protocol::GpuGrant first)
    : grant(std::move(first)), request_(request), vendors_(request.vendors) {
  if (!request.allocated || grant.gpus.empty()) return;
  // Slurm sets the variables of all vendors at once, which frameworks refuse. Its numbers for
  // NVIDIA's GPUs are kept, since programs take those better than UUIDs.
  vendors_ = {grant.gpus[0].vendor};
  const auto numbers = words(get_variable("CUDA_VISIBLE_DEVICES"), ",");
  if (vendors_[0] != gpu::kNvidia || numbers.size() != grant.gpus.size()) return;
  for (std::size_t at = 0; at < numbers.size(); ++at) grant.gpus[at].selector = numbers[at];
}

void GpuVariables::apply_to(StringMap& environment) const {
  gpu::confine(environment, grant.gpus, vendors_, grant.confined);
  if (!grant.gpus.empty()) environment["HEDDLE_GPUS"] = join(protocol::ids_of(grant.gpus), ",");
  if (!grant.tokens.empty()) environment["HEDDLE_LEASE"] = grant.tokens;
  if (request_.count > 0) environment.try_emplace("HEDDLE_GPU_ARCHS", grant.archs);
}

}  // namespace heddle::job
