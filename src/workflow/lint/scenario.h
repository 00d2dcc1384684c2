#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workflow/expr/evaluate.h"
#include "workflow/plan/commands.h"

namespace heddle::lint {

/// One way in which a run can go: every job succeeds, but for one mishap.
struct Scenario {
  enum class Mishap : std::uint8_t { none, cancel, failure, timeout };

  /// Empty for any.
  std::string event;
  Mishap mishap = Mishap::none;
  /// The id of the job that is running when it happens.
  std::string job;

  /// "the run is cancelled while build runs".
  [[nodiscard]] std::string describe() const;
};

struct PlayedJob {
  plan::AddJob facts;
  bool started = false;
  protocol::Result result = protocol::Result::skipped;
  /// Why it did not start.
  std::string reason;
};

/// Drives the scheduler through a scenario. A condition that depends on more than the event's
/// name and the jobs' results counts as true.
[[nodiscard]] std::vector<PlayedJob> play(const workflow::WorkflowPtr& workflow,
                                          const Scenario& scenario);

/// Bindings in which nothing is known but the event's name.
[[nodiscard]] expr::Bindings unknown_bindings(const std::string& event);

/// `job` and all that it needs, directly or not.
[[nodiscard]] std::vector<const workflow::Job*> with_ancestors(const workflow::Workflow& workflow,
                                                               const workflow::Job& job);

}  // namespace heddle::lint
