#include "run/coordinator/attempt_outcome.h"

#include "protocol/job_endings.h"

namespace heddle::run {

using protocol::Result;

AttemptOutcome after_result(const AttemptState& attempt, const hosts::Host& host,
                            protocol::JobFinished result) {
  if (!attempt.log_excess.empty()) {
    result.result = Result::failure;
    result.timed_out = false;
    result.message = attempt.log_excess;
  }
  if (!attempt.instance_gone.empty() && result.result != Result::success &&
      attempt.interruption != AttemptState::Interruption::cancelled)
    return FinishJob{protocol::job_failed(attempt.instance_gone)};

  const bool has_run_steps = attempt.phase == AttemptState::Phase::running_steps;
  if (attempt.interruption == AttemptState::Interruption::recalled && !has_run_steps &&
      result.result == Result::cancelled)
    return RequeueJob{RequeueJob::Cause::recalled};

  // A workspace on an instance goes with the instance.
  if (host.kind != hosts::Host::Kind::local && !result.workspace.empty())
    result.workspace = host.is_rented ? "" : cat(host.name(), ':', result.workspace);
  const bool needs_judging =
      has_run_steps && (result.result != Result::cancelled || result.timed_out);
  return FinishJob{std::move(result), needs_judging};
}

AttemptOutcome after_loss(const AttemptState& attempt, const hosts::Host& host,
                          const hosts::Lost& lost) {
  // The job was being stopped anyway, so the loss says nothing about the host.
  if (attempt.interruption == AttemptState::Interruption::cancelled ||
      !attempt.instance_gone.empty())
    return after_result(attempt, host, protocol::job_cancelled(lost.reason));
  using Cause = hosts::Lost::Cause;
  if (lost.cause == Cause::interrupted)
    return RequeueJob{RequeueJob::Cause::preempted, lost.reason};
  if (lost.cause == Cause::timed_out) return FinishJob{protocol::job_timed_out(lost.reason)};
  if (lost.cause == Cause::failed) return FinishJob{protocol::job_failed(lost.reason)};
  // What a cluster refuses one job, it may grant another.
  return RequeueJob{
      host.cluster ? RequeueJob::Cause::job_refused : RequeueJob::Cause::host_unreachable,
      lost.reason};
}

protocol::JobFinished after_crash(const hosts::Host& host, const std::string& cause) {
  const auto where = host.kind == hosts::Host::Kind::local ? "" : " on " + printable(host.name());
  return protocol::job_failed(cat("the job's worker", where, " ended without a result: ", cause));
}

protocol::JobFinished after_gates(protocol::JobFinished result, const Strings& failures) {
  if (!failures.empty() && result.result == Result::success) {
    result.result = Result::failure;
    result.message = join(failures, "; ");
  }
  return result;
}

}  // namespace heddle::run
