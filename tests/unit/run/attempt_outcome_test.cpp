#include "run/coordinator/attempt_outcome.h"

#include <gtest/gtest.h>

#include <array>

#include "protocol/job_endings.h"

namespace heddle::test {
namespace {

using protocol::JobFinished;
using protocol::Result;
using run::AttemptState;
using Cause = run::RequeueJob::Cause;
using Interruption = AttemptState::Interruption;
using Kind = hosts::Host::Kind;
using Loss = hosts::Lost::Cause;
using Phase = AttemptState::Phase;

constexpr std::array kResults = {Result::success, Result::failure, Result::cancelled,
                                 Result::skipped};

hosts::Host host_of(Kind kind) {
  hosts::Host host{.kind = kind};
  host.settings.access.name = "lab";
  return host;
}

hosts::Host cluster_host() {
  auto host = host_of(Kind::remote);
  host.cluster.emplace();
  return host;
}

/// These two throw, and so fail the test, for the other kind of outcome.
run::FinishJob finished(const run::AttemptOutcome& outcome) {
  return std::get<run::FinishJob>(outcome);
}
run::RequeueJob requeued(const run::AttemptOutcome& outcome) {
  return std::get<run::RequeueJob>(outcome);
}

run::AttemptOutcome after_local(const AttemptState& attempt, JobFinished result) {
  return run::after_result(attempt, host_of(Kind::local), std::move(result));
}

run::AttemptOutcome after_ssh_loss(const AttemptState& attempt, const hosts::Lost& lost) {
  return run::after_loss(attempt, host_of(Kind::remote), lost);
}

TEST(AfterResult, PassesOnTheWorkersResult) {
  for (const auto result : kResults) {
    const auto end = finished(
        after_local({}, {.result = result, .outputs = expr::Object{{"a", "1"}}, .message = "why"}));
    EXPECT_EQ(end.result.result, result);
    EXPECT_EQ(end.result.outputs["a"].string(), "1");
    EXPECT_EQ(end.result.message, "why");
  }
  EXPECT_TRUE(finished(after_local({}, protocol::job_without_host("quarantined"))).result.no_host);
}

TEST(AfterResult, JudgesOnlyAJobWhoseStepsRanAndWereNotCancelled) {
  const AttemptState ran{.phase = Phase::running_steps};
  EXPECT_TRUE(finished(after_local(ran, {.result = Result::success})).needs_judging);
  EXPECT_TRUE(finished(after_local(ran, protocol::job_failed(""))).needs_judging);
  EXPECT_TRUE(finished(after_local(ran, protocol::job_timed_out(""))).needs_judging);
  EXPECT_FALSE(finished(after_local(ran, protocol::job_cancelled())).needs_judging);
  for (const auto result : kResults)
    EXPECT_FALSE(finished(after_local({}, {.result = result})).needs_judging);
}

TEST(AfterResult, NamesTheHostOfAKeptWorkspace) {
  const auto workspace_on = [](const hosts::Host& host, const std::string& path) {
    return finished(run::after_result({}, host, {.workspace = path})).result.workspace;
  };
  EXPECT_EQ(workspace_on(host_of(Kind::local), "/work/1"), "/work/1");
  EXPECT_EQ(workspace_on(host_of(Kind::remote), "/work/1"), "lab:/work/1");
  EXPECT_EQ(workspace_on(host_of(Kind::remote), ""), "");
  auto instance = host_of(Kind::remote);
  instance.is_rented = true;
  EXPECT_EQ(workspace_on(instance, "/work/1"), "");
}

TEST(AfterResult, FailsAJobWhoseLogIsTooLongWhateverItsResult) {
  const AttemptState attempt{.phase = Phase::running_steps, .log_excess = "too long"};
  for (const auto result : kResults) {
    const auto end =
        finished(after_local(attempt, {.result = result, .timed_out = true, .workspace = "/w"}));
    EXPECT_EQ(end.result.result, Result::failure);
    EXPECT_FALSE(end.result.timed_out);
    EXPECT_EQ(end.result.message, "too long");
    EXPECT_EQ(end.result.workspace, "/w");
    EXPECT_TRUE(end.needs_judging);
  }
}

TEST(AfterResult, BlamesAnInstanceThatIsGoneUnlessTheJobPassedOrWasCancelled) {
  AttemptState attempt{.phase = Phase::running_steps, .instance_gone = "it has expired"};
  for (const auto result : {Result::failure, Result::cancelled}) {
    const auto end = finished(after_local(attempt, {.result = result, .message = "aborted"}));
    EXPECT_EQ(end.result.result, Result::failure);
    EXPECT_EQ(end.result.message, "it has expired");
    EXPECT_FALSE(end.needs_judging);
  }
  EXPECT_EQ(finished(after_local(attempt, {.result = Result::success})).result.result,
            Result::success);
  attempt.interruption = Interruption::cancelled;
  EXPECT_EQ(finished(after_local(attempt, protocol::job_cancelled())).result.result,
            Result::cancelled);
}

TEST(AfterResult, RequeuesARecalledJobOnlyIfItGaveUpBeforeItsFirstStep) {
  const AttemptState recalled{.interruption = Interruption::recalled};
  EXPECT_EQ(requeued(after_local(recalled, protocol::job_cancelled())).cause, Cause::recalled);
  EXPECT_EQ(finished(after_local(recalled, protocol::job_failed("no image"))).result.message,
            "no image");
  for (const auto& attempt :
       {AttemptState{.phase = Phase::running_steps, .interruption = Interruption::recalled},
        AttemptState{.interruption = Interruption::cancelled}, AttemptState()}) {
    EXPECT_EQ(finished(after_local(attempt, protocol::job_cancelled())).result.result,
              Result::cancelled);
  }
}

TEST(AfterResult, DoesNotRequeueARecalledJobThatCannotGoOn) {
  for (const auto& attempt :
       {AttemptState{.interruption = Interruption::recalled, .log_excess = "why"},
        AttemptState{.interruption = Interruption::recalled, .instance_gone = "why"}}) {
    const auto end = finished(after_local(attempt, protocol::job_cancelled()));
    EXPECT_EQ(end.result.result, Result::failure);
    EXPECT_EQ(end.result.message, "why");
  }
}

TEST(AfterLoss, FailsAJobThatMayHaveRunAndDoesNotRunItAgain) {
  for (const auto phase : {Phase::preparing, Phase::running_steps}) {
    const auto end = finished(
        after_ssh_loss({.phase = phase}, {.reason = "lab: closed", .cause = Loss::failed}));
    EXPECT_EQ(end.result.result, Result::failure);
    EXPECT_FALSE(end.result.timed_out);
    EXPECT_EQ(end.result.message, "lab: closed");
    EXPECT_FALSE(end.needs_judging);
  }
}

TEST(AfterLoss, CountsTheHostsTimeLimitAsATimeout) {
  const auto end = finished(after_ssh_loss({}, {.reason = "time limit", .cause = Loss::timed_out}));
  EXPECT_EQ(end.result.result, Result::cancelled);
  EXPECT_TRUE(end.result.timed_out);
  EXPECT_EQ(end.result.message, "time limit");
}

TEST(AfterLoss, RetriesAJobThatItsHostTookAway) {
  const auto again = requeued(run::after_loss({.phase = Phase::running_steps}, cluster_host(),
                                              {.reason = "preempted", .cause = Loss::interrupted}));
  EXPECT_EQ(again.cause, Cause::preempted);
  EXPECT_EQ(again.reason, "preempted");
}

TEST(AfterLoss, GivesUpOnAHostThatWasNeverReachedButNotOnACluster) {
  const hosts::Lost lost{.reason = "lab: refused"};
  const auto over_ssh = requeued(after_ssh_loss({}, lost));
  EXPECT_EQ(over_ssh.cause, Cause::host_unreachable);
  EXPECT_EQ(over_ssh.reason, "lab: refused");
  EXPECT_EQ(requeued(run::after_loss({}, cluster_host(), lost)).cause, Cause::job_refused);
}

TEST(AfterLoss, NeverRequeuesAJobThatWasCancelledOrWhoseInstanceIsGone) {
  for (const auto& lost :
       {hosts::Lost{.reason = "closed"}, hosts::Lost{.reason = "closed", .cause = Loss::failed},
        hosts::Lost{.reason = "closed", .cause = Loss::interrupted}}) {
    const auto cancelled =
        finished(after_ssh_loss({.interruption = Interruption::cancelled}, lost));
    EXPECT_EQ(cancelled.result.result, Result::cancelled);
    EXPECT_EQ(cancelled.result.message, "closed");
    const auto evicted = finished(after_ssh_loss({.instance_gone = "it has expired"}, lost));
    EXPECT_EQ(evicted.result.result, Result::failure);
    EXPECT_EQ(evicted.result.message, "it has expired");
  }
}

TEST(AfterCrash, FailsTheJobAndNamesAnotherHost) {
  const auto local = run::after_crash(host_of(Kind::local), "exit code 137");
  EXPECT_EQ(local.result, Result::failure);
  EXPECT_EQ(local.message, "the job's worker ended without a result: exit code 137");
  EXPECT_EQ(run::after_crash(host_of(Kind::remote), "exit code 0").message,
            "the job's worker on lab ended without a result: exit code 0");
}

TEST(AfterGates, FailOnlyAJobThatHadPassed) {
  EXPECT_EQ(run::after_gates({.result = Result::success}, {}).result, Result::success);
  const auto gated =
      run::after_gates({.result = Result::success}, {"1 failed test", "1 new finding"});
  EXPECT_EQ(gated.result, Result::failure);
  EXPECT_EQ(gated.message, "1 failed test; 1 new finding");
  const auto timed_out = run::after_gates(protocol::job_timed_out("too slow"), {"1 failed test"});
  EXPECT_EQ(timed_out.result, Result::cancelled);
  EXPECT_EQ(timed_out.message, "too slow");
}

}  // namespace
}  // namespace heddle::test
