#pragma once

#include <vector>

#include "server/state/server_api.h"
#include "server/watcher/marks.h"
#include "server/workflows/time_zones.h"

namespace heddle::server {

/// Makes tasks of the `schedule` triggers of one repository.
class Schedules {
 public:
  Schedules(Marks& marks, SubmitTask submit) : marks_(marks), submit_(std::move(submit)) {}

  /// Submits the latest tick of each schedule that has had one since the last call. `workflows` are
  /// those of the default branch, or null while they are not known. Throws `Error`.
  void fire(const std::vector<WorkflowRow>* workflows);

 private:
  Marks& marks_;
  SubmitTask submit_;
  TimeZones time_zones_;
};

}  // namespace heddle::server
