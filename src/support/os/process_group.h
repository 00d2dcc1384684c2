#pragma once

#include <sys/types.h>

#include <functional>

#include "support/base/clock.h"

// Stopping a process group with ever harder signals. The group's leader must not have been reaped,
// because only then does its pid name this group and no other.
namespace heddle {

/// The stop of one process group, for a caller that has a poll loop of its own.
class ProcessGroupStop {
 public:
  explicit ProcessGroupStop(pid_t leader) : leader_(leader) {}

  /// Sends INT, unless the stop has begun. TERM is due after `seconds`.
  void interrupt(double seconds);
  /// Sends TERM, unless it has been sent. KILL is due after `seconds` at the latest.
  void terminate(double seconds);
  void kill();
  /// Sends the next signal if it is due.
  void advance();

  [[nodiscard]] bool has_begun() const { return last_signal_ != 0; }
  [[nodiscard]] Instant due() const { return due_; }

 private:
  void send(int signal, double seconds_until_next);

  pid_t leader_;
  int last_signal_ = 0;
  Instant due_ = kNever;
};

/// Sends the group TERM, calls `await_exit` with the moment at which the grace period ends, and
/// sends KILL to whatever is left. `await_exit` must not reap the leader; the caller does that.
void stop_process_group(pid_t leader, double grace_seconds,
                        const std::function<void(Instant deadline)>& await_exit);

}  // namespace heddle
