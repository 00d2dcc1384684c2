#pragma once

#include <string>

#include "base/environment.h"
#include "results/lost_deaths.h"

namespace heddle::worker {

/// Has a step's bash, and each bash script that it starts directly, write down the exit statuses
/// that a script drops, as in `runner | tee log` and `runner || true`. bash itself says nothing
/// about a pipeline's member that dies, unless that is the last one.
///
/// It sets traps through `BASH_ENV`, which leave a script's statuses and output as they are.
class BashStatuses {
 public:
  /// The paths of its files start with `prefix`. `environment` is that of the step's process.
  BashStatuses(const std::string& prefix, StringMap& environment);
  BashStatuses(const BashStatuses&) = delete;
  BashStatuses& operator=(const BashStatuses&) = delete;
  ~BashStatuses();

  /// After the step's process has ended. Throws `Error` if there is too much to read.
  void read_into(results::LostDeaths& deaths) const;

 private:
  std::string records_;
};

}  // namespace heddle::worker
