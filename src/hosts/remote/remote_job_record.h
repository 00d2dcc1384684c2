#pragma once

#include <functional>
#include <string>

#include "hosts/remote/connection.h"
#include "hosts/remote/messages.h"

namespace heddle::hosts {

/// The ledger of what this user's runs have going on beyond this machine.
[[nodiscard]] std::string ledger_folder();

/// On that ledger while a job runs on another host, which is cleaned up if the job's end is not
/// seen.
struct RemoteJobRecord {
  static constexpr std::string_view kKind = "visit";
  protocol::Access access;
  protocol::HostProfile profile;
  /// Under Slurm: the job's node, and the variables that chose the cluster.
  std::string node;
  StringMap variables;

  /// Has a remote worker there do something that takes no job, and waits for its one note. Nothing
  /// if one of `interrupts` becomes readable. Throws `Error`.
  [[nodiscard]] std::optional<Note> ask(std::string_view purpose,
                                        const std::vector<int>& interrupts = {}) const;

  static void fields(auto& self, auto&& field) {
    field("access", self.access);
    field("profile", self.profile);
    field("node", self.node);
    field("variables", self.variables);
  }
};

/// The answer to `kCheckUp`. Throws `Error` if it is anything else.
[[nodiscard]] Checkup checkup_in(std::optional<Note> note);

/// What `RemoteJobRecord::ask` does once the remote agent listens.
[[nodiscard]] std::optional<Note> query_host(HostConnection& connection,
                                             const AgentRequest& agent_request,
                                             const std::vector<int>& interrupts = {});

}  // namespace heddle::hosts
