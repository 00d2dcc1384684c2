#include "worker/gpu_variables.h"

#include "gpu/visibility.h"

namespace heddle::worker {

void GpuVariables::equip(StringMap& environment) const {
  gpu::confine(environment, grant.gpus, request_.vendors);
  if (!grant.gpus.empty()) environment["HEDDLE_GPUS"] = join(protocol::ids_of(grant.gpus), ",");
  if (!grant.tokens.empty()) environment["HEDDLE_LEASE"] = grant.tokens;
  if (request_.count > 0) environment.try_emplace("HEDDLE_GPU_ARCHS", grant.archs);
}

}  // namespace heddle::worker
