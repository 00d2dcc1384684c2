#pragma once

#include <string>

#include "results/tests/runner_crashes.h"
#include "support/os/environment.h"

namespace heddle::job {

/// Has a step's bash, and each bash script that it starts directly, write down the exit statuses
/// that a script drops, as in `runner | tee log` and `runner || true`. bash itself says nothing
/// about a pipeline's member that dies, unless that is the last one.
///
/// It sets traps through `BASH_ENV`, which leave a script's statuses and output as they are, but
/// for the traces of `set -v` and `BASH_XTRACEFD`.
class BashStatuses {
 public:
  /// The paths of its files start with `prefix`. `environment` is that of the step's process.
  BashStatuses(const std::string& prefix, StringMap& environment);
  BashStatuses(const BashStatuses&) = delete;
  BashStatuses& operator=(const BashStatuses&) = delete;
  ~BashStatuses();

  /// Returns what to put in front of the script's first line. A login shell's profile can replace
  /// `BASH_ENV`, as Lmod's does, so there the script itself has to set the traps.
  [[nodiscard]] std::string prologue_for(const Strings& command_line) const;

  /// Call this after the step's process has ended. Throws `Error` if there is too much to read.
  void read_into(results::RunnerCrashes& deaths) const;

 private:
  std::string records_;
  std::string traps_;
};

}  // namespace heddle::job
