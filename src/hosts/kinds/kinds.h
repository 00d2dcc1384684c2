#pragma once

#include <span>

#include "hosts/transport/transport.h"

// The kinds of host that heddle can reach. No other folder sees the transports' own headers.
namespace heddle::hosts {

[[nodiscard]] std::span<const Transport* const> all_transports();

/// Returns the transport that the settings of a host ask for. Throws `Error` if there is none.
[[nodiscard]] const Transport& transport_for(const protocol::Access& access);

}  // namespace heddle::hosts
