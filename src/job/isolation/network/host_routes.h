#pragma once

#include "support/base/text.h"

namespace heddle::isolation {

/// Keeps packets for loopback and link-local addresses from leaving this process's network
/// namespace, also those of a socket that is bound to an interface. A cloud's metadata service has
/// such an address. Only port 53 of `name_servers` stays reachable. This needs CAP_NET_ADMIN, and
/// holds against processes that have neither that nor CAP_NET_RAW. Returns 0 or an `errno`.
[[nodiscard]] int block_host_addresses(const Strings& name_servers);

/// Returns this machine's name servers that have a link-local address, as some clouds' do.
[[nodiscard]] Strings link_local_name_servers();

}  // namespace heddle::isolation
