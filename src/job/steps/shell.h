#pragma once

#include <string>
#include <string_view>

#include "support/base/text.h"

namespace heddle::job {

/// Splits a command line as .NET does: only double quotes group, and a backslash is special only
/// before one.
[[nodiscard]] Strings split_arguments(std::string_view line);

/// How a `run` step's script is started.
class Shell {
 public:
  /// `setting` is the step's `shell`: a name that GitHub knows, or a command with `{0}` for the
  /// script. Empty means bash, or sh if `search_path` has no bash. Throws `Error`.
  Shell(std::string_view setting, std::string_view search_path);

  /// Returns the file to execute, or an empty string if `search_path` has none.
  [[nodiscard]] const std::string& program() const { return program_; }
  /// Returns the extension of the script's file with its dot, or an empty string.
  [[nodiscard]] std::string_view extension() const;
  /// Returns the content of the script's file.
  [[nodiscard]] std::string wrap(const std::string& script) const;
  [[nodiscard]] Strings command_line(std::string_view script_path) const;

 private:
  [[nodiscard]] bool is_powershell() const;

  Strings words_;
  std::string program_;
};

}  // namespace heddle::job
