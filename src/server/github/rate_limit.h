#pragma once

#include <algorithm>
#include <deque>
#include <mutex>

#include "support/base/clock.h"

namespace heddle::server {

/// Limits the number of calls in any one minute. Any thread may use this class.
class RateLimit {
 public:
  explicit RateLimit(std::size_t per_minute) : per_minute_(per_minute) {}

  /// Takes the first free turn at `time` or later, and returns when that is.
  [[nodiscard]] Instant take_turn(Instant time) {
    const std::scoped_lock lock(mutex_);
    while (!turns_.empty() && turns_.front() + kWindowSeconds <= time) turns_.pop_front();
    if (turns_.size() >= per_minute_)
      time = std::max(time, turns_[turns_.size() - per_minute_] + kWindowSeconds);
    return turns_.emplace_back(time);
  }

  /// Returns whether that many more calls could follow the latest turn without a wait.
  [[nodiscard]] bool has_room_for(std::size_t calls) const {
    const std::scoped_lock lock(mutex_);
    return turns_.size() + calls <= per_minute_;
  }

 private:
  /// A little over a minute, since the other side counts a call when it arrives.
  static constexpr double kWindowSeconds = 62;

  std::size_t per_minute_;
  mutable std::mutex mutex_;
  std::deque<Instant> turns_;
};

}  // namespace heddle::server
