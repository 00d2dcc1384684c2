#pragma once

#include "hosts/doctor/checkup.h"
#include "protocol/hosts.h"

namespace heddle::hosts {

/// What `heddle doctor` says of a cluster. It submits a short job, with a GPU if the partition has
/// any, and looks at the node from there.
[[nodiscard]] Checkup check_cluster(const protocol::Access& access,
                                    const protocol::HostProfile& profile);

}  // namespace heddle::hosts
