#pragma once

#include <optional>
#include <vector>

#include "hosts/transport/connection.h"
#include "hosts/transport/messages.h"

// Requests to a remote agent that run no job and get one answer. Both functions first wait until
// the remote agent listens, and both throw `Error`.
namespace heddle::hosts {

/// Returns the health of the host. `gpus` are those that a cluster has allocated for the check.
[[nodiscard]] Checkup request_checkup(HostConnection& connection,
                                      const protocol::HostProfile& profile,
                                      std::optional<AllocatedGpus> gpus);

/// Has the host remove what dead jobs have left. Returns nothing if one of `interrupts` becomes
/// readable first.
[[nodiscard]] std::optional<Cleanup> request_cleanup(HostConnection& connection,
                                                     const protocol::HostProfile& profile,
                                                     const std::vector<int>& interrupts);

}  // namespace heddle::hosts
