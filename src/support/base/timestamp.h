#pragma once

#include <string>

namespace heddle {

/// "2026-01-31T08:15:00.250Z" for seconds since 1970.
[[nodiscard]] std::string iso_timestamp(double seconds);

/// Seconds since 1970 for a time such as "2026-01-31T09:15:00+01:00"; 0 for any other text.
[[nodiscard]] double parse_timestamp(const std::string& text);

}  // namespace heddle
