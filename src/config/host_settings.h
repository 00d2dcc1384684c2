#pragma once

#include "protocol/hosts.h"
#include "workflow/model/node.h"

namespace heddle::config {

constexpr std::string_view kLocal = "local";

/// One entry of `hosts`.
struct HostSettings {
  protocol::Access access;
  protocol::HostProfile profile;
  Strings labels;

  /// Reads `entry`, whose values override the earlier ones.
  void read(const workflow::Entry& entry, const workflow::Reporter& file);
};

/// Returns the profile's health check. Throws `InvalidInput` if the check cannot be started,
/// because it would then quarantine every GPU.
[[nodiscard]] const std::string& usable_health_check(const protocol::HostProfile& profile);

/// Returns the profile that a remote worker uses on this machine. The values in `given`, which the
/// coordinator's machine sent, override those in /etc/heddle/config.yml. Throws `Error`.
[[nodiscard]] protocol::HostProfile profile_for_remote_worker(const protocol::HostProfile& given);

}  // namespace heddle::config
