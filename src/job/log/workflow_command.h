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

  /// Whether the name is a known one is for the caller to say.
  [[nodiscard]] static std::optional<WorkflowCommand> parse(std::string_view line);
  [[nodiscard]] static std::optional<WorkflowCommand> parse_older_form(std::string_view line);
};

/// The number of a line or column; 0 if `text` is none.
[[nodiscard]] int position_from(const std::string& text);

}  // namespace heddle::job
