#pragma once

#include <string>

#include "builtins/builtin.h"
#include "workflow/action.h"

namespace heddle::worker {

/// Either a parsed action and its folder, or a built-in one.
struct ResolvedAction {
  workflow::ActionPtr action;
  std::string folder;
  const builtins::Builtin* builtin = nullptr;
};

/// Finds the action that a step uses.
class ActionStore {
 public:
  ActionStore(const StringMap& local_repositories, std::string workspace)
      : local_repositories_(local_repositories), workspace_(std::move(workspace)) {}

  /// A `./` action is read from the workspace as it is now. `--local-repository` outranks the
  /// built-in actions. Throws `Error`.
  [[nodiscard]] ResolvedAction resolve(const workflow::Reference& uses) const;

  /// Whether the action's files exist before the job's first step.
  [[nodiscard]] bool is_at_hand(const workflow::Reference& uses) const;

 private:
  [[nodiscard]] ResolvedAction load(const std::string& folder) const;

  const StringMap& local_repositories_;
  std::string workspace_;
};

}  // namespace heddle::worker
