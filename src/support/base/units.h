#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heddle {

/// Decimal digits and nothing else.
[[nodiscard]] std::optional<std::uint64_t> parse_unsigned(std::string_view text);
/// A number and a unit, such as "80GiB", "1.5 GB" or "512M"; or "0".
[[nodiscard]] std::optional<std::uint64_t> parse_bytes(std::string_view text);
/// In seconds, for numbers with the units d, h, m and s: "12h", "1h30m", "0.5s".
[[nodiscard]] std::optional<double> parse_duration(std::string_view text);
[[nodiscard]] std::string with_decimals(double number, int decimals);

/// "40 KiB", "512 MiB", "79.6 GiB".
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

}  // namespace heddle
