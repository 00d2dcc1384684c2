#pragma once

#include <string>
#include <vector>

#include "workflow/lint/action_index.h"
#include "workflow/lint/targets.h"

namespace heddle::lint {

struct CheckOptions {
  /// The folder relative to which diagnostics name files.
  std::string shown_from;
  StringMap local_repositories;
  BuiltinInputs builtin_inputs;
};

/// Returns every error and warning in `targets`, and in the workflows and actions on this machine
/// that they use, in order. Checking only reads files.
[[nodiscard]] workflow::Diagnostics check(const std::vector<Target>& targets,
                                          const CheckOptions& options);

}  // namespace heddle::lint
