#include "support/base/clock.h"

#include <algorithm>
#include <cmath>
#include <ctime>

#include "support/base/text.h"

namespace heddle {
namespace {

double read_clock(clockid_t clock) {
  timespec time{};
  static_cast<void>(::clock_gettime(clock, &time));
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

std::string two_digits(long value) {
  return cat(value < 10 ? "0" : "", value);
}

}  // namespace

Instant now() {
  return read_clock(CLOCK_MONOTONIC);
}

double wall_time() {
  return std::round(read_clock(CLOCK_REALTIME) * 1000) / 1000;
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
