#include "results/benchmarks/benchmark_units.h"

#include <array>
#include <cmath>

#include "support/base/text.h"
#include "support/base/units.h"

namespace heddle::results {

std::optional<bool> is_higher_better(std::string_view unit) {
  const auto name = ascii_lower(unit);
  if (name.ends_with("/s") || among(name, "flops ops hz fps")) return true;
  if (among(name, "s cycles instructions b bytes j") || name.starts_with("s/")) return false;
  return std::nullopt;
}

std::string format_figure(double value, std::string_view unit) {
  constexpr std::array<std::string_view, 10> kPrefixes = {"p", "n", "µ", "m", "",
                                                          "k", "M", "G", "T", "P"};
  constexpr std::size_t kNoPrefix = 4;
  // A value that would be rounded up to 1000 already gets the next prefix.
  constexpr double kNext = 999.5;
  auto prefix = kNoPrefix;
  for (; unit == "s" && value < kNext / 1000 && prefix > 0; --prefix) value *= 1000;
  for (; among(unit, "FLOPS B/s B") && value >= kNext && prefix + 1 < kPrefixes.size(); ++prefix)
    value /= 1000;
  const int decimals = (value < kNext / 10 ? 1 : 0) + (value < kNext / 100 ? 1 : 0);
  return cat(with_decimals(value, decimals), ' ', kPrefixes.at(prefix), unit);
}

std::string format_change(double value, double baseline) {
  const double percent = std::round(((value / baseline) - 1) * 1000) / 10;
  return cat(percent < 0 ? '-' : '+', with_decimals(std::abs(percent), 1), '%');
}

}  // namespace heddle::results
