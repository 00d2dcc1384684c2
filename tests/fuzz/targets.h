#pragma once

#include <span>
#include <string_view>

namespace heddle::fuzz {

/// Gives any bytes to a parser, and its result to what uses that. Whatever it throws is a finding.
struct Target {
  /// Also that of its folder under inputs/.
  std::string_view name;
  void (*take)(std::string_view bytes);
};

[[nodiscard]] std::span<const Target> targets();
/// Throws `Error` if there is none.
[[nodiscard]] const Target& find_target(std::string_view name);

}  // namespace heddle::fuzz
