#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/process.h"
#include "expr/value.h"
#include "protocol/job_spec.h"
#include "workflow/step.h"

namespace heddle::builtins {

/// What a built-in action gets from its step.
struct Invocation {
  /// Keys are in lower case.
  StringMap inputs;
  expr::Value github;
  const protocol::Sources& sources;
  const protocol::WorkspaceSpec& workspace;
  /// Runs a program in a folder, with the step's environment and `extra` on top. Throws if the step
  /// is stopped meanwhile.
  std::function<Captured(const Strings& argv, const std::string& directory, const StringMap& extra)>
      run;
  std::function<void(std::string_view line)> log;

  /// Trimmed, as `@actions/core` gives it.
  [[nodiscard]] std::string input(std::string_view name, std::string_view fallback = {}) const;
};

/// An action that heddle carries out itself.
struct Builtin {
  /// Its inputs, with spaces between.
  std::string_view inputs;
  /// Returns the outputs, or throws `Error`.
  StringMap (*run)(const Invocation&);
};

/// For any ref of the action; null if it is not built in.
[[nodiscard]] const Builtin* find_builtin(const workflow::Reference& uses);

}  // namespace heddle::builtins
