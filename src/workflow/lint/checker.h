#pragma once

#include <string>
#include <vector>

#include "workflow/lint/action_index.h"
#include "workflow/lint/targets.h"

namespace heddle::lint {

struct CheckOptions {
  /// Files are named relative to this folder.
  std::string shown_from;
  StringMap local_repositories;
  BuiltinInputs builtin_inputs;
};

/// Every error and warning in `targets`, and in the workflows and actions on this machine that
/// they use, in order. It reads files and does nothing else.
[[nodiscard]] workflow::Diagnostics check(const std::vector<Target>& targets,
                                          const CheckOptions& options);

}  // namespace heddle::lint
