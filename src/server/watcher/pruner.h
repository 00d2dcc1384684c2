#pragma once

#include <atomic>

#include "server/state/mirror.h"
#include "support/base/clock.h"

namespace heddle::server {

/// Removes a repository's old runs and commits, and the server's old tasks and unused mirrors.
class Pruner {
 public:
  Pruner(const config::ServeSettings& settings, const ServedMirror& mirror, std::string runs_folder)
      : settings_(settings), mirror_(mirror), runs_folder_(std::move(runs_folder)) {}

  /// Asks for a round before the hourly one. Any thread may call this method.
  void request() { is_requested_ = true; }
  [[nodiscard]] bool is_due() const {
    return now() >= prune_at_ || (now() >= prune_not_before_ && is_requested_);
  }
  /// The mirror and the runs are left alone unless the mirror `is_filled`. Throws `Error`.
  void prune(bool is_filled);

 private:
  [[nodiscard]] bool is_clock_trusted();

  const config::ServeSettings& settings_;
  const ServedMirror& mirror_;
  std::string runs_folder_;
  Instant prune_not_before_ = 0;
  Instant prune_at_ = 0;
  /// How far the wall clock is ahead of the monotonic clock, and when that distance last jumped up.
  double clock_offset_ = wall_time() - now();
  Instant clock_jumped_at_ = -kNever;
  std::atomic<bool> is_requested_ = false;
};

}  // namespace heddle::server
