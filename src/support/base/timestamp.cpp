#include "support/base/timestamp.h"

#include <array>
#include <cmath>
#include <ctime>

#include "support/base/error.h"
#include "support/base/text.h"

namespace heddle {

std::string iso_timestamp(double seconds) {
  const auto milliseconds = std::lround(seconds * 1000);
  const std::time_t time = milliseconds / 1000;
  std::tm parts{};
  if (::gmtime_r(&time, &parts) == nullptr) throw_errno("cannot write a time as a date");
  std::array<char, 32> text{};
  const auto length = std::strftime(text.data(), text.size(), "%FT%T", &parts);
  return cat(std::string_view(text.data(), length), '.',
             cat(1000 + (milliseconds % 1000)).substr(1), 'Z');
}

double parse_timestamp(const std::string& text) {
  std::tm parts{};
  if (::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S%z", &parts) == nullptr) return 0;
  const auto offset = parts.tm_gmtoff;
  return static_cast<double>(::timegm(&parts) - offset);
}

}  // namespace heddle
