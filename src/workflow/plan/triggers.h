#pragma once

#include <functional>
#include <optional>
#include <string>

#include "workflow/model/workflow.h"
#include "workflow/plan/event.h"

namespace heddle::plan {

struct ChangedFiles {
  /// Nothing if they cannot be told. Path filters then let the event in, as on GitHub.
  std::optional<Strings> paths;
  /// What was compared, to follow "changed": "since origin/main". Or why they cannot be told.
  std::string basis;
};

struct TriggerDecision {
  bool triggered = false;
  /// The filter that let the event in or kept it out.
  std::string reason;
  /// Triggered only because the changed files could not be told.
  bool unsure = false;
};

/// `changed_files` is called only if a path filter needs it.
[[nodiscard]] TriggerDecision decide_trigger(
    const workflow::Workflow& workflow, const Event& event,
    const std::function<const ChangedFiles&()>& changed_files);

}  // namespace heddle::plan
