#pragma once

#include "hosts/transport/transport.h"

namespace heddle::hosts {

/// Returns the transport to a Slurm cluster, in which each job is one `srun`. If the host also has
/// an `ssh` destination, Slurm's commands run on that login node.
[[nodiscard]] const Transport& slurm_transport();

}  // namespace heddle::hosts
