#pragma once

#include <algorithm>
#include <string>

#include "history/run_view.h"

namespace heddle::history {

/// Returns the first step that failed the job, or null if no step did.
[[nodiscard]] inline const StepRow* failed_step(const JobRow& job) {
  const auto step = std::ranges::find_if(job.steps, [](const StepRow& each) {
    return each.finished && each.finished->conclusion == protocol::Result::failure;
  });
  return step == job.steps.end() ? nullptr : &*step;
}

/// Returns why the job did not succeed: the message of its failed step, or else the job's own
/// message, or else the scheduler's reason. The text is empty if none of them gives a reason.
[[nodiscard]] inline std::string failure_reason(const JobRow& job) {
  const auto* step = failed_step(job);
  if (step != nullptr && step->finished && !step->finished->message.empty())
    return step->finished->message;
  return job.finished.message.empty() && job.concluded ? job.concluded->reason
                                                       : job.finished.message;
}

}  // namespace heddle::history
