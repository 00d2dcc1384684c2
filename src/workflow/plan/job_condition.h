#pragma once

#include <cstdint>
#include <string>

#include "protocol/result.h"
#include "workflow/model/workflow.h"
#include "workflow/plan/decision.h"

namespace heddle::plan {

/// How much a scheduler's driver knows.
enum class PlanMode : std::uint8_t {
  /// A run.
  everything,
  /// A plan. Contexts and outputs may hold unknown values. A job that depends on one is treated as
  /// if it ran, and marked uncertain. So is one that only a failure or a cancel would let in.
  before_the_run,
  /// A supposed course of events. Values may be unknown, and a job that depends on one runs. Only
  /// conditions are evaluated: each job has one leg and a host, and starts with an empty program.
  results_only,
};

/// How a job ended, as the jobs after it see it. A matrix or a called workflow counts as one job.
struct Outcome {
  protocol::Result result = protocol::Result::skipped;
  expr::Object outputs;
  /// Only in a plan: it may or may not run.
  bool uncertain = false;

  /// The status functions look at all ancestors. These name one that did not succeed, with how it
  /// ended, and one that is uncertain.
  std::string unsuccessful_ancestor;
  std::string uncertain_ancestor;
  bool ancestor_failed = false;
  bool ancestor_ran = false;

  /// Takes over what `need` and its ancestors mean for the status functions.
  void inherit(const std::string& id, const Outcome& need);
  /// Its entry in the `needs` and `jobs` contexts.
  [[nodiscard]] expr::Value context() const;
};

/// Decides a job's `if`. `ancestry` has inherited from each of its needs, and `contexts` are those
/// that the key may use. Throws `ExpansionError`.
[[nodiscard]] Decision decide_job(const workflow::Job& job, const Outcome& ancestry,
                                  const expr::Object& contexts, bool cancelled, PlanMode mode);

}  // namespace heddle::plan
