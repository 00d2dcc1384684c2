#pragma once

#include "hosts/doctor/checkup.h"
#include "protocol/hosts.h"

namespace heddle::hosts {

/// Returns the findings of `heddle doctor` about a cluster. Submits a short job, with a GPU if the
/// partition has any, and checks the node from inside that job.
[[nodiscard]] Checkup check_cluster(const protocol::Access& access,
                                    const protocol::HostProfile& profile);

}  // namespace heddle::hosts
