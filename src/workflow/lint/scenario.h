#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workflow/expr/evaluate.h"
#include "workflow/plan/commands.h"

namespace heddle::lint {

/// One way in which a run can go: every job succeeds, except for at most one disruption.
struct Scenario {
  enum class Disruption : std::uint8_t { none, cancel, failure, timeout };

  /// The name of the triggering event; empty for any event.
  std::string event;
  Disruption disruption = Disruption::none;
  /// The id of the job that is running when the disruption happens.
  std::string job;

  /// Returns a phrase such as: the run is cancelled while "build" runs.
  [[nodiscard]] std::string describe() const;
};

/// What happened to one job in a simulated run.
struct SimulatedJob {
  plan::AddJob facts;
  bool started = false;
  protocol::Result result = protocol::Result::skipped;
  /// Why the job did not start.
  std::string reason;
};

/// Simulates a scenario with the real scheduler. A condition that depends on more than the event's
/// name and the jobs' results counts as true.
[[nodiscard]] std::vector<SimulatedJob> simulate(const workflow::WorkflowPtr& workflow,
                                                 const Scenario& scenario);

/// Returns expression bindings in which only the event's name is known.
[[nodiscard]] expr::Bindings unknown_bindings(const std::string& event);

/// Returns `job` and every job that it needs, directly or indirectly.
[[nodiscard]] std::vector<const workflow::Job*> with_ancestors(const workflow::Workflow& workflow,
                                                               const workflow::Job& job);

}  // namespace heddle::lint
