#pragma once

#include "hosts/transport/transport.h"

namespace heddle::hosts {

/// Returns the transport to a single machine that `ssh` logs in to.
[[nodiscard]] const Transport& ssh_transport();

}  // namespace heddle::hosts
