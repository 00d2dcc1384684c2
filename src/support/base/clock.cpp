#include "support/base/clock.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "support/base/text.h"

namespace heddle {
namespace {

double seconds_of(auto time) {
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

std::string two_digits(long value) {
  return cat(value < 10 ? "0" : "", value);
}

}  // namespace

Instant now() {
  return seconds_of(std::chrono::steady_clock::now());
}

double wall_time() {
  return std::round(seconds_of(std::chrono::system_clock::now()) * 1000) / 1000;
}

int milliseconds_until(Instant deadline) {
  constexpr double kOneDay = 86'400'000;
  return static_cast<int>(std::clamp(std::ceil((deadline - now()) * 1000), 0.0, kOneDay));
}

std::string format_duration(double seconds) {
  if (const long ms = std::lround(seconds * 1000); ms < 1000) return cat(ms, "ms");
  if (const long tenths = std::lround(seconds * 10); tenths < 600) {
    return cat(tenths / 10, '.', tenths % 10, 's');
  }
  const long whole = std::lround(seconds);
  if (whole < 3600) return cat(whole / 60, 'm', two_digits(whole % 60), 's');
  return cat(whole / 3600, 'h', two_digits(whole / 60 % 60), 'm');
}

}  // namespace heddle
