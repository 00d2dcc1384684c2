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

  /// Lays the entry over what is set already.
  void read(const workflow::Entry& entry, const workflow::Reporter& file);
};

/// Throws `InvalidInput` for one that cannot be started, and so would quarantine every GPU.
[[nodiscard]] const std::string& usable_health_check(const protocol::HostProfile& profile);

/// The profile of this machine when it serves another: `given` from there, over its owner's
/// /etc/heddle/config.yml. Throws `Error`.
[[nodiscard]] protocol::HostProfile profile_for_remote_worker(const protocol::HostProfile& given);

}  // namespace heddle::config
