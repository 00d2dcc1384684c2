#pragma once

#include <string>

#include "support/os/process.h"

namespace heddle::git {

/// Runs git with the user's settings and `variables`, to reach a server or to read the user's
/// repository. It asks no question and runs no hook. It must not be given a command that writes
/// files of a tree, which those settings would shape.
[[nodiscard]] Captured try_git(const Runner& run, Strings arguments, const std::string& directory,
                               const StringMap& variables = {});
/// The same, giving its output or throwing its message.
std::string git(const Runner& run, Strings arguments, const std::string& directory,
                const StringMap& variables = {});

/// git without any of the user's or the system's settings, for the repository at `directory`.
[[nodiscard]] Command neutral_git_command(Strings arguments, const std::string& directory);
/// Runs that command, and gives its output or throws its message.
std::string neutral_git(const Runner& run, Strings arguments, const std::string& directory);

/// The output of a git command that has succeeded. Otherwise it throws git's message.
std::string output_of_git(Captured result);

/// Adds one of git's settings to `variables`, after those that the environment gives already.
void add_git_setting(StringMap& variables, const std::string& key, const std::string& value);

}  // namespace heddle::git
