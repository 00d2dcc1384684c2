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
  /// The environment variables that chose the cluster.
  StringMap variables;
  /// The cached result of `config`.
  mutable Strings known_config;

  /// One of this user's jobs. Slurm lists a job for some minutes after its end.
  struct OwnJob {
    std::string state;
    std::string name;
    std::string account;
    /// Whether the job has got nodes; false while it is pending, and if it never ran.
    bool has_nodes = false;
  };

  [[nodiscard]] protocol::SlurmSettings settings() const {
    return access.slurm.value_or(protocol::SlurmSettings());
  }
  /// Returns "hosts.NAME.slurm", for messages.
  [[nodiscard]] std::string settings_path() const;
  /// Returns the value that the `args` setting gives to an option of `srun`. `name` and `letter`
  /// are its two spellings, such as "--partition" and "-p".
  [[nodiscard]] std::optional<std::string> option(std::string_view name,
                                                  std::string_view letter = {}) const;
  /// Returns the partitions that jobs go to, or an empty list for the default partition.
  [[nodiscard]] Strings partitions() const;

  /// Returns the launcher of a shell on a node, given `srun` and its options.
  [[nodiscard]] ShellLauncher launcher(Strings srun) const;

  // The functions down to `own_jobs` throw `Error` if Slurm does not answer.
  /// Runs one of Slurm's commands, and returns its output.
  std::string ask(const Strings& argv) const;  // NOLINT(modernize-use-nodiscard): scancel has none
  /// Runs `squeue` or `sinfo` and returns its rows. `format` must begin each column with "|", which
  /// separates the first column from anything that a login script has printed.
  [[nodiscard]] std::vector<Strings> table(Strings argv, std::string_view format) const;
  /// Returns the nodes of the partitions that jobs go to.
  [[nodiscard]] NodeGroups nodes() const;
  [[nodiscard]] std::vector<OwnJob> own_jobs() const;

  // The remaining functions return an empty result if the site hides the information.
  /// Returns the words of `scontrol show config`. Slurm is asked only until it has answered once.
  [[nodiscard]] const Strings& config() const;
  /// Returns whether the site gives a job a whole node, or has a default number of CPUs per GPU.
  [[nodiscard]] bool chooses_cpus(const std::string& partition, bool with_gpus) const;
  /// Returns the account that jobs are charged to.
  [[nodiscard]] std::string account() const;
  /// Returns whether the account is known, and has no job that is running or has just run.
  [[nodiscard]] bool account_is_idle() const;
  /// Returns the longest time limit of any QOS or association that is under `minutes`.
  [[nodiscard]] std::optional<std::size_t> time_limit_under(std::size_t minutes) const;
};

/// Returns whether the error output of one of Slurm's commands shows a temporary fault.
[[nodiscard]] bool is_temporary_fault(std::string_view error_output);

}  // namespace heddle::hosts
