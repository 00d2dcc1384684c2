#pragma once

#include <cstddef>
#include <string>

#include "gpu/devices/gpu_requirement.h"
#include "hosts/slurm/allocation.h"

namespace heddle::hosts {

/// What a job asks Slurm for.
struct SlurmRequest {
  /// Its GPUs; empty for none.
  std::string gres;
  /// 0 leaves that to the settings or the site.
  std::size_t cpus = 0;
  std::size_t minutes = 0;
  /// For the user: where the job gets other GPUs, less time or fewer CPUs than were meant for it.
  std::string gpu_remark;
  std::string time_remark;
  std::string cpu_remark;

  /// For a job that may take `seconds`. Throws `Error`.
  [[nodiscard]] static SlurmRequest make(const SlurmCluster& cluster,
                                         const gpu::GpuRequirement& gpus, double seconds);

  // After Slurm has refused the request for `reason`. False if nothing less can be asked for.
  bool ask_for_less_time(const SlurmCluster& cluster, std::string_view reason);
  bool ask_for_fewer_cpus(const SlurmCluster& cluster);

  /// Returns `srun` and its options. `holder` names the job for people.
  [[nodiscard]] Strings srun_arguments(const Allocation& allocation,
                                       const std::string& holder) const;
};

}  // namespace heddle::hosts
