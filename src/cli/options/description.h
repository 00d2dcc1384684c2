#pragma once

#include <string>
#include <vector>

#include "support/base/text.h"

namespace heddle::cli {

/// A flag, or an argument that its position names.
struct Parameter {
  /// The flag's names, such as "-j" and "--job". A positional argument has none.
  Strings names;
  /// The placeholder for the value, such as "FILE", or empty if there is no value.
  std::string value;
  std::string help;
  /// The values that a shell should offer.
  Strings choices;
  std::string heading;

  [[nodiscard]] bool is_flag() const { return !names.empty(); }
  [[nodiscard]] bool takes_folder() const { return value == "DIR"; }
  [[nodiscard]] bool takes_path() const {
    return value.starts_with("PATH") || among(value, "FILE OLD NEW COMMAND");
  }
};

/// All that the help, the man page and the shells' completions say about one command.
struct Description {
  std::string name;
  std::string about;
  /// Whole command lines.
  Strings examples;
  /// What follows the flags in the usage line, such as " RUN [JOB]".
  std::string operands;
  std::vector<Parameter> parameters;

  [[nodiscard]] std::string usage() const { return cat("heddle ", name, " [FLAGS]", operands); }
  [[nodiscard]] Strings headings() const {
    Strings found;
    for (const auto& parameter : parameters) {
      if (!has(found, parameter.heading)) found.push_back(parameter.heading);
    }
    return found;
  }
};

/// A command that users type.
struct Subcommand {
  std::string_view name;
  /// Returns the exit code. For `--help`, the function throws `HelpWanted`.
  int (*run)(Strings arguments);
  /// The heading under which the overview lists the command.
  std::string_view heading;
  std::string_view summary;

  [[nodiscard]] Description describe() const;
};

}  // namespace heddle::cli
