#include "hosts/kinds/kinds.h"

#include <array>

#include "hosts/slurm/transport.h"
#include "hosts/ssh/transport.h"

namespace heddle::hosts {

// The first transport that reaches a host is used. SSH comes last, because a cluster may have an
// `ssh` destination too.
std::span<const Transport* const> all_transports() {
  static const std::array transports = {
      &slurm_transport(),
      &ssh_transport(),
  };
  return transports;
}

const Transport& transport_for(const protocol::Access& access) {
  for (const auto* transport : all_transports()) {
    if (transport->reaches(access)) return *transport;
  }
  throw Error("nothing says how to reach " + quote(access.name));
}

}  // namespace heddle::hosts
