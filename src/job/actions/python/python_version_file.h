#pragma once

#include <string_view>

#include "support/base/text.h"

namespace heddle::actions {

/// Returns the Python versions that a file asks for. The file's name gives its format:
/// `pyproject.toml`, `Pipfile`, `.tool-versions`, or else one version on each line.
[[nodiscard]] Strings python_versions_in(std::string_view name, std::string_view content);

}  // namespace heddle::actions
