#pragma once

#include <string>

#include "plan/decision.h"
#include "protocol/result.h"
#include "workflow/workflow.h"

namespace heddle::plan {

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
///
/// A plan (`partial`) supposes that every job succeeds. A job that this rules out, but that a
/// failure or a cancel could let in, is unknown.
[[nodiscard]] Decision decide_job(const workflow::Job& job, const Outcome& ancestry,
                                  const expr::Object& contexts, bool cancelled, bool partial);

}  // namespace heddle::plan
