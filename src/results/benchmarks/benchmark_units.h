#pragma once

#include <optional>
#include <string>
#include <string_view>

// The units of benchmarks.
namespace heddle::results {

/// Returns true for a rate, false for a cost such as time or bytes, and nullopt for an unknown
/// unit.
[[nodiscard]] std::optional<bool> is_higher_better(std::string_view unit);

/// Formats a value with three digits and an SI prefix: "12.3 µs", "1.25 TFLOPS", "118 tokens/s".
[[nodiscard]] std::string format_figure(double value, std::string_view unit);

/// Formats the relative change from `baseline` to `value`: "+25.0%", "-3.1%".
[[nodiscard]] std::string format_change(double value, double baseline);

}  // namespace heddle::results
