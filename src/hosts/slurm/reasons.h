#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::hosts {

/// What one of Slurm's reasons for not running a job means.
struct SlurmReason {
  enum class Ends : std::uint8_t {
    /// The job's turn comes.
    by_itself,
    /// When other jobs of this user end. If there are none, this one alone is over the limit.
    with_own_jobs,
    /// When other people's jobs end or an administrator acts, and so perhaps never.
    maybe,
    never
  };
  /// What the request may ask too much of.
  enum class Excess : std::uint8_t { nothing, time, cpus };

  Ends ends = Ends::maybe;
  Excess excess = Excess::nothing;
  /// What it means and what to do. It may be empty for a reason that needs no remedy.
  std::string advice;

  /// Of a pending job's reason. `settings` is the path of the cluster's settings, for the advice.
  [[nodiscard]] static SlurmReason of_pending_job(std::string_view reason,
                                                  std::string_view settings);
  /// Of what `srun` printed when it did not get the job into the queue.
  [[nodiscard]] static SlurmReason of_submit_error(std::string_view complaint,
                                                   std::string_view settings);
};

/// What a user can do where a site does not let `srun` work from this machine.
[[nodiscard]] std::string ways_without_srun(std::string_view settings);

}  // namespace heddle::hosts
