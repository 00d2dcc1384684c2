#pragma once

#include <string>

namespace heddle {

/// "2026-01-31T08:15:00.250Z" for seconds since 1970.
[[nodiscard]] std::string iso_timestamp(double seconds);

}  // namespace heddle
