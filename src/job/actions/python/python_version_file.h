#pragma once

#include <string_view>

#include "support/base/text.h"

namespace heddle::actions {

/// The versions of Python that a file asks for. Its name tells its format: `pyproject.toml`,
/// `Pipfile`, `.tool-versions`, or else one version a line.
[[nodiscard]] Strings python_versions_in(std::string_view name, std::string_view content);

}  // namespace heddle::actions
