#pragma once

#include <limits>
#include <string>

namespace heddle {

/// A moment, in seconds on the monotonic clock.
using Instant = double;
constexpr Instant kNever = std::numeric_limits<double>::infinity();

[[nodiscard]] Instant now();
/// Returns the seconds since 1970, to the millisecond.
[[nodiscard]] double wall_time();
/// Returns the timeout for a `poll` that should return at `deadline`.
[[nodiscard]] int milliseconds_until(Instant deadline);
/// Returns a duration as "12ms", "3.4s", "2m05s" or "1h02m".
[[nodiscard]] std::string format_duration(double seconds);

}  // namespace heddle
