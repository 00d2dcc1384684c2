#include "support/base/units.h"

#include <array>
#include <charconv>
#include <cmath>

#include "support/base/text.h"

namespace heddle {

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  return failure == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  if (text == "0") return 0;
  double amount = 0;
  const auto [end, failure] =
      std::from_chars(text.begin(), text.end(), amount, std::chars_format::fixed);
  const auto unit = ascii_lower(trim(std::string_view(end, text.end())));
  if (failure != std::errc() || unit.empty() || !is_digit(text[0])) return std::nullopt;
  const auto power = std::string_view("kmgtp").find(unit[0]);
  const auto suffix = unit.substr(1);
  if (power == std::string_view::npos || !has({"", "i", "ib", "b"}, suffix)) return std::nullopt;
  const double bytes = amount * std::pow(suffix == "b" ? 1000 : 1024, power + 1);
  return bytes < 9e15 ? std::optional(static_cast<std::uint64_t>(bytes)) : std::nullopt;
}

std::optional<double> parse_duration(std::string_view text) {
  constexpr std::string_view kUnits = "smhd";
  constexpr std::array<double, 4> kSeconds = {1, 60, 3600, 86'400};
  std::optional<double> total;
  for (text = trim(text); !text.empty(); text = trim(text.substr(1))) {
    double number = 0;
    const auto parsed = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
    if (!is_digit(text[0]) || parsed.ec != std::errc()) return std::nullopt;
    text = trim({parsed.ptr, text.end()});
    const auto unit = text.empty() ? std::string_view::npos : kUnits.find(text[0]);
    if (unit == std::string_view::npos) return std::nullopt;
    total = total.value_or(0) + (number * kSeconds.at(unit));
  }
  return total;
}

std::string with_decimals(double number, int decimals) {
  std::array<char, 400> digits{};
  return {
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed, decimals).ptr};
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 6> kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  const long tenths = unit <= 2 ? std::lround(amount) * 10 : std::lround(amount * 10);
  return cat(tenths / 10, tenths % 10 == 0 ? "" : cat('.', tenths % 10), ' ', kUnits.at(unit));
}

}  // namespace heddle
