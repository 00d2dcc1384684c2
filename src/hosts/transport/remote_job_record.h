#pragma once

#include <string>
#include <string_view>

#include "protocol/hosts.h"
#include "support/os/environment.h"

namespace heddle::hosts {

/// Returns the folder of the ledger of what this user's runs have started beyond this machine.
[[nodiscard]] inline std::string ledger_folder() {
  return state_directory() + "/ledger";
}

/// This record is on that ledger while a job runs on another host. If nobody sees the job end,
/// recovery cleans up the host.
struct RemoteJobRecord {
  static constexpr std::string_view kKind = "visit";
  protocol::Access access;
  protocol::HostProfile profile;
  /// In a cluster, these are the job's node and the environment variables that chose the cluster.
  std::string node;
  StringMap variables;

  static void fields(auto& self, auto&& field) {
    field("access", self.access);
    field("profile", self.profile);
    field("node", self.node);
    field("variables", self.variables);
  }
};

}  // namespace heddle::hosts
