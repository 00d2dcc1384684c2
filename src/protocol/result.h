#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace heddle::protocol {

/// How a step or job ended, in GitHub's words.
enum class Result : std::uint8_t { success, failure, cancelled, skipped };

constexpr std::array<std::string_view, 4> kResultNames = {"success", "failure", "cancelled",
                                                          "skipped"};

[[nodiscard]] constexpr std::string_view name_of(Result result) {
  return kResultNames.at(static_cast<std::size_t>(result));
}

}  // namespace heddle::protocol
