#pragma once

#include <cstddef>
#include <string>

#include "output/terminal/terminal.h"
#include "workflow/model/diagnostics.h"

namespace heddle::output {

/// The result of `heddle check`, in each of its formats.
struct CheckReport {
  workflow::Diagnostics diagnostics;
  std::size_t files = 0;

  [[nodiscard]] std::size_t count(workflow::Severity severity) const;

  [[nodiscard]] std::string text(const Palette& paint) const;
  [[nodiscard]] std::string json() const;
  /// Returns SARIF 2.1.0. `version` is heddle's.
  [[nodiscard]] std::string sarif(std::string_view version) const;
  /// Returns workflow commands, which GitHub shows as annotations.
  [[nodiscard]] std::string github() const;
};

}  // namespace heddle::output
