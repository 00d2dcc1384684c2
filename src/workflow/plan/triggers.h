#pragma once

#include <functional>
#include <optional>
#include <string>

#include "workflow/model/workflow.h"
#include "workflow/plan/event.h"

namespace heddle::plan {

struct ChangedFiles {
  /// The changed paths; nullopt if they are unknown. Path filters then let the event in, as on
  /// GitHub.
  std::optional<Strings> paths;
  /// What was compared, as words that follow "changed": "since origin/main". If `paths` is nullopt,
  /// the reason for that.
  std::string basis;
};

struct TriggerDecision {
  bool triggered = false;
  /// The filter that let the event in or kept it out.
  std::string reason;
  /// Whether the workflow is triggered only because the changed files are unknown.
  bool unsure = false;
};

/// Decides whether `event` triggers `workflow`. Calls `changed_files` only if a path filter needs
/// it.
[[nodiscard]] TriggerDecision decide_trigger(
    const workflow::Workflow& workflow, const Event& event,
    const std::function<const ChangedFiles&()>& changed_files);

}  // namespace heddle::plan
