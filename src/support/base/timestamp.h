#pragma once

#include <string>

namespace heddle {

/// Formats seconds since 1970 as in "2026-01-31T08:15:00.250Z".
[[nodiscard]] std::string iso_timestamp(double seconds);

/// Parses a time like "2026-01-31T09:15:00+01:00" to seconds since 1970. Other text gives 0.
[[nodiscard]] double parse_timestamp(const std::string& text);

}  // namespace heddle
