#pragma once

#include "cli/commands/run.h"

namespace heddle::cli {

/// Prints the plan or the list of jobs, as the flags ask. Returns the exit code.
int show_plan(RunFlags flags);

}  // namespace heddle::cli
