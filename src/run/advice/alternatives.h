#pragma once

#include <vector>

#include "run/setup/selection.h"

namespace heddle::run {

/// Returns events that might trigger `workflow` and let its jobs run, built from the values in its
/// filters and conditions. The most natural come first.
[[nodiscard]] std::vector<TriggerEvent> alternatives(const workflow::Workflow& workflow);

}  // namespace heddle::run
