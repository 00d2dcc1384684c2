#pragma once

#include <string>
#include <vector>

#include "workflow/plan/scheduler.h"
#include "workflow/plan/triggers.h"

namespace heddle::plan {

struct JobForecast {
  AddJob facts;
  Truth runs = Truth::yes;
  std::string reason;
  /// Its condition holds, but no host can take it.
  bool no_host = false;
};

struct WorkflowForecast {
  workflow::WorkflowPtr workflow;
  TriggerDecision trigger;
  /// Each comes after the jobs that it needs.
  std::vector<JobForecast> jobs;
};

/// What a run would do, found by driving the scheduler with jobs that succeed at once.
[[nodiscard]] std::vector<JobForecast> forecast(const Invocation& invocation,
                                                SchedulerOptions options);

/// The jobs of a workflow that is not triggered, as far as they can be told without an event.
[[nodiscard]] std::vector<JobForecast> forecast_untriggered(const workflow::Workflow& workflow,
                                                            const Placer& place);

/// A job's legs and a leg's labels, as far as they need no event. A matrix that does is one leg
/// with unknown values.
[[nodiscard]] std::vector<workflow::MatrixLeg> written_legs(const workflow::Job& job);
[[nodiscard]] std::optional<Strings> written_labels(const workflow::Workflow& workflow,
                                                    const workflow::Job& job,
                                                    const expr::Value& matrix);

}  // namespace heddle::plan
