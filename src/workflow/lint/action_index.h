#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "support/os/environment.h"
#include "workflow/model/action.h"

namespace heddle::lint {

/// Returns the input names of a built-in action, and nullopt for any other action.
using BuiltinInputs = std::function<std::optional<Strings>(const workflow::Reference&)>;

/// The actions that are on this machine, each parsed and checked once.
class ActionIndex {
 public:
  /// Diagnostics name files relative to the folder `shown_from`.
  ActionIndex(std::string root, std::string shown_from, const StringMap& local_repositories,
              const BuiltinInputs& builtin_inputs, workflow::Diagnostics& diagnostics)
      : root_(std::move(root)),
        shown_from_(std::move(shown_from)),
        local_repositories_(local_repositories),
        builtin_inputs_(builtin_inputs),
        diagnostics_(diagnostics) {}

  /// Returns null if the action is not on this machine or cannot be read.
  [[nodiscard]] workflow::ActionPtr find(const workflow::Reference& uses);
  workflow::ActionPtr load(const std::string& path);

  [[nodiscard]] std::optional<Strings> builtin_inputs(const workflow::Reference& uses) const {
    return builtin_inputs_(uses);
  }
  /// Whether a `./` action has no files in the repository. A step may still put them there.
  [[nodiscard]] bool is_missing(const workflow::Reference& uses) const;

 private:
  std::string root_;
  std::string shown_from_;
  const StringMap& local_repositories_;
  const BuiltinInputs& builtin_inputs_;
  workflow::Diagnostics& diagnostics_;
  std::map<std::string, workflow::ActionPtr> loaded_;
};

}  // namespace heddle::lint
