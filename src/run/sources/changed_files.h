#pragma once

#include <string>

#include "run/sources/repository.h"
#include "workflow/plan/triggers.h"

namespace heddle::sources {

/// Returns the files that path filters see: `before..after` for a push, `base...head` for a pull
/// request, and where the payload names no commits, the working tree against its upstream or the
/// default branch. A `base` that is not empty replaces the starting point.
[[nodiscard]] plan::ChangedFiles find_changed_files(const Repository& repository,
                                                    const plan::Event& event,
                                                    const std::string& base);

}  // namespace heddle::sources
