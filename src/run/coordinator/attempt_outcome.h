#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "hosts/dispatch/hosts.h"
#include "hosts/transport/messages.h"
#include "protocol/events.h"

// Decides what the end of a job's attempt leads to. These functions touch no clock, disk or
// process.
namespace heddle::run {

/// What the coordinator knows about an attempt when the attempt ends.
struct AttemptState {
  enum class Phase : std::uint8_t { preparing, running_steps };
  /// Why the coordinator has asked the worker to stop. A recall moves the job to another host.
  enum class Interruption : std::uint8_t { none, recalled, cancelled };

  Phase phase = Phase::preparing;
  Interruption interruption = Interruption::none;
  /// Why the job fails for the size of its log; empty if the log is within its limit.
  std::string log_excess;
  /// Why the job's instance is gone; empty if the job has no instance, or the instance is up.
  std::string instance_gone;
};

/// The job is over.
struct FinishJob {
  protocol::JobFinished result;
  /// The job's steps have run, so its findings, tests and benchmarks are judged first.
  bool needs_judging = false;
};

/// The job waits for a host again.
struct RequeueJob {
  enum class Cause : std::uint8_t {
    /// The job gave up its wait for GPUs, because another host has some free.
    recalled,
    /// The host took the job away, as a cluster's preemption does. This uses up the one retry.
    preempted,
    /// The host turned down this job, and may still take others.
    job_refused,
    /// The host cannot be reached, so no job goes there for a while.
    host_unreachable,
  };

  Cause cause = Cause::recalled;
  std::string reason;
};

using AttemptOutcome = std::variant<FinishJob, RequeueJob>;

/// Decides for an attempt on `host` whose worker has sent its result.
[[nodiscard]] AttemptOutcome after_result(const AttemptState& attempt, const hosts::Host& host,
                                          protocol::JobFinished result);

/// Decides for an attempt whose connection to `host` has failed or ended without a result.
[[nodiscard]] AttemptOutcome after_loss(const AttemptState& attempt, const hosts::Host& host,
                                        const hosts::Lost& lost);

/// Returns the result of a job whose worker has died. `cause` is like "exit code 137".
[[nodiscard]] protocol::JobFinished after_crash(const hosts::Host& host, const std::string& cause);

/// Returns the result of a job once its `fail-on` gates have found these `failures`.
[[nodiscard]] protocol::JobFinished after_gates(protocol::JobFinished result,
                                                const Strings& failures);

}  // namespace heddle::run
