#pragma once

#include <string>
#include <string_view>

#include "support/os/environment.h"

namespace heddle::config {

/// Parses `NAME=VALUE` lines, which may have `export`, quotes and comments. `$` is not expanded.
/// Throws `InvalidInput`, whose message calls the file `name` and never shows a value.
[[nodiscard]] StringMap parse_env_file(std::string_view text, std::string_view name);

/// Reads a file as `parse_env_file` does, or as a YAML mapping if `path` ends in .yml or .yaml.
[[nodiscard]] StringMap read_env_file(const std::string& path, const std::string& name);

}  // namespace heddle::config
