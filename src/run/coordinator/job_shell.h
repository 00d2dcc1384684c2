#pragma once

#include <string>

#include "history/run_view.h"
#include "run/setup/run_request.h"

namespace heddle::run {

/// A job that failed, in the run that it failed in.
struct FailedJob {
  const history::RunView& run;
  const history::JobRow& job;
  std::string run_folder;
};

/// Opens a shell where the job failed, and returns the shell's exit code. `renewed` has the flags
/// that are given now. Throws `InvalidInput`.
int open_job_shell(const FailedJob& failure, const RunRequest& renewed);

}  // namespace heddle::run
