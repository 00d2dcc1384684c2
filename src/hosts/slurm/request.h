#pragma once

#include <cstddef>
#include <string>

#include "gpu/devices/gpu_requirement.h"
#include "hosts/slurm/allocation.h"

namespace heddle::hosts {

/// What a job asks Slurm for.
struct SlurmRequest {
  /// The job's GPUs as Slurm names them; empty if it needs none.
  std::string gres;
  /// The number of CPUs; 0 leaves the choice to the settings or the site.
  std::size_t cpus = 0;
  std::size_t minutes = 0;
  /// Remarks for the user if the job gets other GPUs, less time or fewer CPUs than intended.
  std::string gpu_remark;
  std::string time_remark;
  std::string cpu_remark;

  /// Returns the request for a job that may take `seconds`. Throws `Error`.
  [[nodiscard]] static SlurmRequest make(const SlurmCluster& cluster,
                                         const gpu::GpuRequirement& gpus, double seconds);

  // Both functions reduce a request that Slurm has refused, or return false if they cannot.
  bool ask_for_less_time(const SlurmCluster& cluster, std::string_view reason);
  bool ask_for_fewer_cpus(const SlurmCluster& cluster);

  /// Returns `srun` and its options. `holder` names the job for people.
  [[nodiscard]] Strings srun_arguments(const Allocation& allocation,
                                       const std::string& holder) const;
};

}  // namespace heddle::hosts
