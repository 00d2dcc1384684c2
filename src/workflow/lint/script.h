#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/text.h"

namespace heddle::lint {

/// A simple command of a shell script.
struct ShellCommand {
  /// The program and its arguments, without quotes. Leading keywords, assignments and wrappers such
  /// as `sudo` and `timeout` are removed. A `${{ }}` or `$( )` stays whole inside its word.
  Strings words;
  /// The offset of the program's name in the script.
  std::size_t offset = 0;
  /// Commands joined by `|`, or by a `$( )`, have the same number.
  std::size_t pipeline = 0;
  bool uses_sudo = false;

  /// Returns the program's file name, without its folder.
  [[nodiscard]] std::string program() const;
};

/// Returns the commands of a POSIX shell script, as far as they can be known without running it.
/// Comments and here-documents are skipped. Commands inside `$( )` and `bash -c '...'` are
/// included.
[[nodiscard]] std::vector<ShellCommand> read_commands(std::string_view script);

}  // namespace heddle::lint
