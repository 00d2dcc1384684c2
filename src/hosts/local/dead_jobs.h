#pragma once

#include <string>
#include <string_view>

#include "support/base/text.h"

namespace heddle::hosts {

/// What a clean-up has done and what it had to leave undone, as sentences for the user.
struct Cleanup {
  static constexpr std::string_view kType = "cleanup";
  Strings done;
  Strings left;

  void add(const Cleanup& more);

  static void fields(auto& self, auto&& field) {
    field("done", self.done);
    field("left", self.left);
  }
};

/// Removes the processes and containers of jobs whose workers have died, using the records in the
/// folder `state`. With `wait`, also waits for workers that are still ending a dead run's job.
[[nodiscard]] Cleanup clear_dead_jobs(const std::string& state, bool wait);

}  // namespace heddle::hosts
