#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heddle {

/// Parses decimal digits, and accepts nothing else.
[[nodiscard]] std::optional<std::uint64_t> parse_unsigned(std::string_view text);
/// Parses a number and a unit, such as "80GiB", "1.5 GB" or "512M". Only "0" needs no unit.
[[nodiscard]] std::optional<std::uint64_t> parse_bytes(std::string_view text);
/// Parses numbers with the units d, h, m and s into seconds: "12h", "1h30m", "0.5s".
[[nodiscard]] std::optional<double> parse_duration(std::string_view text);
[[nodiscard]] std::string with_decimals(double number, int decimals);

/// Returns a size such as "40 KiB", "512 MiB" or "79.6 GiB".
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

}  // namespace heddle
