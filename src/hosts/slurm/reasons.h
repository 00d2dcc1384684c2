#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::hosts {

/// What one of Slurm's reasons for not running a job means.
struct SlurmReason {
  enum class Ends : std::uint8_t {
    /// The wait ends when the job's turn comes.
    by_itself,
    /// The wait ends with this user's other jobs. If there are none, this job is over the limit.
    with_own_jobs,
    /// The wait ends when other people's jobs end or an administrator acts, so perhaps never.
    maybe,
    never
  };
  /// What the request may ask too much of.
  enum class Excess : std::uint8_t { nothing, time, cpus };

  Ends ends = Ends::maybe;
  Excess excess = Excess::nothing;
  /// What the reason means and what to do; may be empty for a reason that needs no remedy.
  std::string advice;

  /// Interprets a pending job's reason. The advice names `settings`, the cluster's settings path.
  [[nodiscard]] static SlurmReason of_pending_job(std::string_view reason,
                                                  std::string_view settings);
  /// Interprets what `srun` printed when it failed to get the job into the queue.
  [[nodiscard]] static SlurmReason of_submit_error(std::string_view complaint,
                                                   std::string_view settings);
};

/// Returns advice for a site that does not let `srun` work from this machine.
[[nodiscard]] std::string ways_without_srun(std::string_view settings);

}  // namespace heddle::hosts
