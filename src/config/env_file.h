#pragma once

#include <string>
#include <string_view>

#include "support/os/environment.h"

namespace heddle::config {

/// Reads `NAME=VALUE` lines, with `export`, quotes and comments. Nothing is substituted for `$`.
/// Throws `InvalidInput`, whose message never shows a value.
[[nodiscard]] StringMap parse_env_file(std::string_view text, std::string_view name);

/// The same for a file; one that ends in .yml or .yaml holds a YAML mapping instead.
[[nodiscard]] StringMap read_env_file(const std::string& path, const std::string& name);

}  // namespace heddle::config
