#pragma once

#include <map>
#include <optional>
#include <string>

#include "history/records.h"

namespace heddle::history {

/// Follows `needs` from some root jobs of a run to all jobs that depend on them, also through
/// called workflows. Pass the jobs in the order in which the run added them.
class Dependants {
 public:
  void add(const JobAdded& job) { add(job, job.name); }
  /// If `job` needs a root or a dependant, notes it as a dependant and returns the root's name.
  std::optional<std::string> spread_to(const JobAdded& job);

 private:
  void add(const JobAdded& job, const std::string& root);

  std::map<std::string, std::string> roots_;
};

}  // namespace heddle::history
