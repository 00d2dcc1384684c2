#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/os/environment.h"

namespace heddle::job {

/// A line such as `::error file=a.cu::message`, or its older form `##[error file=a.cu]message`.
struct WorkflowCommand {
  /// The name and the properties' keys are in lower case.
  std::string name;
  StringMap properties;
  std::string data;

  /// These two functions accept any name, also one that is no known command.
  [[nodiscard]] static std::optional<WorkflowCommand> parse(std::string_view line);
  [[nodiscard]] static std::optional<WorkflowCommand> parse_older_form(std::string_view line);
};

/// Returns the number of a line or column, or 0 if `text` is no number.
[[nodiscard]] int position_from(const std::string& text);

}  // namespace heddle::job
