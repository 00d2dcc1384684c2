#pragma once

#include <string>

#include "hosts/slurm/cluster.h"

namespace heddle::hosts {

/// How long a job may take to leave the queue once it has been ended: twice Slurm's `KillWait`.
constexpr double kCompletingSeconds = 60;

/// One job's request to a Slurm cluster. The request has a unique name, so it can be found and
/// removed even if heddle never learnt its job id.
struct Allocation {
  static constexpr std::string_view kKind = "allocation";
  protocol::Access access;
  std::string name;
  /// The environment variables that chose the cluster.
  StringMap variables;
  /// The ids of earlier requests of this name, which no longer count. They are not stored.
  Strings withdrawn;

  struct Status {
    /// Slurm's job id; empty if Slurm does not know the job or does not answer.
    std::string id;
    /// The state and the reason as Slurm names them, such as "PENDING" and "Resources".
    std::string state;
    std::string reason;

    /// Returns whether the job is pending, running or completing.
    [[nodiscard]] bool is_in_queue() const;
  };

  [[nodiscard]] static Allocation make(protocol::Access access, std::string_view job_id,
                                       std::string_view token);

  [[nodiscard]] SlurmCluster cluster() const { return {access, variables}; }
  /// If Slurm does not answer, `query` throws `Error` and `status` returns an empty status.
  [[nodiscard]] Status query() const;
  [[nodiscard]] Status status() const;
  /// Cancels the job, and returns once it has left the queue. Throws `Error`.
  void remove() const;

  static void fields(auto& self, auto&& field) {
    field("access", self.access);
    field("name", self.name);
    field("variables", self.variables);
  }
};

}  // namespace heddle::hosts
