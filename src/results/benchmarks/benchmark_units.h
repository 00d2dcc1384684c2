#pragma once

#include <optional>
#include <string>
#include <string_view>

// The units of benchmarks.
namespace heddle::results {

/// Nothing for a unit of which that is not known.
[[nodiscard]] std::optional<bool> is_higher_better(std::string_view unit);

/// Three digits and a prefix: "12.3 µs", "1.25 TFLOPS", "118 tokens/s".
[[nodiscard]] std::string format_figure(double value, std::string_view unit);

/// "+25.0%", "-3.1%".
[[nodiscard]] std::string format_change(double value, double baseline);

}  // namespace heddle::results
