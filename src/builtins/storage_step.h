#pragma once

#include <string>
#include <string_view>

#include "base/glob.h"
#include "blobs/file_io.h"
#include "builtins/builtin.h"

// What the cache and artifact actions all need of their step.
namespace heddle::builtins {

/// Throws `Error` if it is empty.
[[nodiscard]] std::string required_input(const Invocation& step, std::string_view name);
/// One of the space-separated `choices`, or `Error`.
[[nodiscard]] std::string chosen_input(const Invocation& step, std::string_view name,
                                       std::string_view choices, std::string_view fallback);

/// Whether the step asks for a major version before `major`. A branch or commit is not.
[[nodiscard]] bool is_older_than(const Invocation& step, unsigned major);

/// With the step's workspace and home folder.
[[nodiscard]] Glob glob_of(const Invocation& step, Strings patterns);
/// Checks whether the step has been stopped.
[[nodiscard]] blobs::Pulse pulse_of(const Invocation& step);

}  // namespace heddle::builtins
