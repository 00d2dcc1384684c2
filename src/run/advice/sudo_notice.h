#pragma once

#include <string>

#include "run/setup/workflow_files.h"
#include "workflow/plan/commands.h"

namespace heddle::run {

/// If the job's steps, or those of the actions on this machine that it uses, call `sudo`: says so,
/// with the ways to give it a root. Empty otherwise.
[[nodiscard]] std::string sudo_notice(const WorkflowFiles& files, const plan::AddJob& job,
                                      const Strings& skipped_steps);

}  // namespace heddle::run
