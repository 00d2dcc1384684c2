#pragma once

#include <map>
#include <optional>
#include <string>

#include "history/records.h"

namespace heddle::history {

/// Follows `needs` from some jobs of a run to all that depend on them, also through called
/// workflows. Jobs come in the order in which they were added.
class Dependants {
 public:
  void add(const JobAdded& job) { add(job, job.name); }
  /// If the job needs one of them it becomes one, and this gives the name of the job at the root.
  std::optional<std::string> spread_to(const JobAdded& job);

 private:
  void add(const JobAdded& job, const std::string& root);

  std::map<std::string, std::string> roots_;
};

}  // namespace heddle::history
