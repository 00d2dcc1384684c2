#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "protocol/hosts.h"

namespace heddle::hosts {

/// What a provider's `start` has printed.
struct InstanceAddress {
  /// Either this has a destination, or `host` names a host of the settings.
  protocol::Access access;
  std::string host;
  std::string id;
  std::string region;

  /// Returns nothing if `output` does not end with an address.
  [[nodiscard]] static std::optional<InstanceAddress> parse(std::string_view output);

  static void fields(auto& self, auto&& field) {
    field("access", self.access);
    field("host", self.host);
    field("id", self.id);
    field("region", self.region);
  }
};

}  // namespace heddle::hosts
