#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hosts/slurm/gres.h"
#include "hosts/transport/connection.h"
#include "protocol/hosts.h"
#include "support/os/environment.h"

namespace heddle::hosts {

/// A Slurm cluster, as its own commands describe it.
struct SlurmCluster {
  protocol::Access access;
  /// These environment variables chose the cluster.
  StringMap variables;
  /// `config` keeps its answer here.
  mutable Strings known_config;

  /// One of this user's jobs. Slurm lists a job for some minutes after its end.
  struct OwnJob {
    std::string state;
    std::string name;
    std::string account;
    /// False while it is pending, and if it never ran.
    bool has_nodes = false;
  };

  [[nodiscard]] protocol::SlurmSettings settings() const {
    return access.slurm.value_or(protocol::SlurmSettings());
  }
  /// "hosts.NAME.slurm", for messages.
  [[nodiscard]] std::string settings_path() const;
  /// The value that the settings' `args` give an option of `srun`, such as "--partition" and "-p".
  [[nodiscard]] std::optional<std::string> option(std::string_view name,
                                                  std::string_view letter = {}) const;
  /// Those that jobs go to; none for the default one.
  [[nodiscard]] Strings partitions() const;

  /// Returns the launcher of a shell on a node, given `srun` and its options.
  [[nodiscard]] ShellLauncher launcher(Strings srun) const;

  // These throw `Error` if Slurm does not answer.
  /// Runs one of Slurm's commands, and gives its output.
  std::string ask(const Strings& argv) const;  // NOLINT(modernize-use-nodiscard): scancel has none
  /// `format` begins each column with "|", so that what a login has printed is told from the first.
  [[nodiscard]] std::vector<Strings> table(Strings argv, std::string_view format) const;
  /// Those of the partitions that jobs go to.
  [[nodiscard]] NodeGroups nodes() const;
  [[nodiscard]] std::vector<OwnJob> own_jobs() const;

  // A site may keep these to itself, and then there is nothing.
  /// Returns the words of `scontrol show config`. Slurm is asked only until it has answered once.
  [[nodiscard]] const Strings& config() const;
  /// Whether the site gives a job a whole node, or has a default number of CPUs for its GPUs.
  [[nodiscard]] bool chooses_cpus(const std::string& partition, bool with_gpus) const;
  /// The account that jobs are charged to.
  [[nodiscard]] std::string account() const;
  /// Whether that is known, and has no job that runs or has just run.
  [[nodiscard]] bool account_is_idle() const;
  /// The longest time limit of any QOS or association that is under `minutes`.
  [[nodiscard]] std::optional<std::size_t> time_limit_under(std::size_t minutes) const;
};

/// Returns whether the error output of one of Slurm's commands shows a fault that soon passes.
[[nodiscard]] bool is_temporary_fault(std::string_view error_output);

}  // namespace heddle::hosts
