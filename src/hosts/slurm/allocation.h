#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "hosts/slurm/cluster.h"

namespace heddle::hosts {

/// One job's place in a Slurm cluster. It goes by a name that is unique, and so can be found and
/// removed whether or not its number was ever learnt.
struct Allocation {
  static constexpr std::string_view kKind = "allocation";
  protocol::Access access;
  std::string name;
  /// Those that chose the cluster.
  StringMap variables;
  /// The ids of earlier requests of this name, which no longer count. They are not stored.
  Strings withdrawn;

  struct Status {
    /// Empty if Slurm does not know the job, or does not answer.
    std::string id;
    /// Slurm's words: "PENDING", "Resources".
    std::string state;
    std::string reason;

    /// It waits, runs or is winding up.
    [[nodiscard]] bool is_in_queue() const;
  };

  enum class End : std::uint8_t {
    none,
    preempted,
    node_failed,
    time_limit,
    out_of_memory,
    cancelled
  };

  [[nodiscard]] static Allocation make(protocol::Access access, std::string_view job_id,
                                       std::string_view token);

  [[nodiscard]] SlurmCluster cluster() const { return {access, variables}; }
  /// Throws `Error` if Slurm does not answer, where `status` gives an empty one.
  [[nodiscard]] Status query() const;
  [[nodiscard]] Status status() const;
  /// Whether Slurm has ended the job or is about to, and why. If it no longer runs, `hang_up` is
  /// called, which lets it end and gives what `srun` has complained of.
  [[nodiscard]] End end(const std::function<std::string()>& hang_up) const;
  /// Returns once it has left the queue. Throws `Error`.
  void remove() const;

  static void fields(auto& self, auto&& field) {
    field("access", self.access);
    field("name", self.name);
    field("variables", self.variables);
  }
};

}  // namespace heddle::hosts
