#pragma once

#include <string>

#include "support/base/fields.h"
#include "support/base/text.h"

namespace heddle::hosts {

/// What a clean-up has done and what it had to leave undone, as sentences for the user.
struct Cleanup {
  Strings done;
  Strings left;

  void add(const Cleanup& more);

  HEDDLE_MESSAGE("cleanup", done, left)
};

/// Removes the processes and containers of jobs whose workers have died, using the records in the
/// folder `state`. With `wait`, also waits for workers that are still ending a dead run's job.
[[nodiscard]] Cleanup clear_dead_jobs(const std::string& state, bool wait);

}  // namespace heddle::hosts
