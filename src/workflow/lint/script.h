#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/text.h"

namespace heddle::lint {

/// A simple command of a shell script.
struct ShellCommand {
  /// Without quotes, and from the program on: keywords, assignments and wrappers such as `sudo`
  /// and `timeout` are gone. A `${{ }}` or `$( )` stays whole inside its word.
  Strings words;
  /// Of the program, in the script.
  std::size_t offset = 0;
  /// Commands joined by `|`, or by a `$( )`, have the same number.
  std::size_t pipeline = 0;
  bool uses_sudo = false;

  /// Without its folder.
  [[nodiscard]] std::string program() const;
};

/// The commands of a POSIX shell script, as far as they can be told without running it. Comments
/// and here-documents are passed over; those inside `$( )` and `bash -c '...'` are included.
[[nodiscard]] std::vector<ShellCommand> read_commands(std::string_view script);

}  // namespace heddle::lint
