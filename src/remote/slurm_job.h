#pragma once

#include <optional>

#include "remote/allocation.h"
#include "remote/connection.h"
#include "remote/messages.h"

namespace heddle::remote {

/// Follows a courier's allocation through Slurm's queue, and puts its end into words.
class SlurmJob {
 public:
  /// Events go to `coordinator`.
  SlurmJob(Allocation allocation, protocol::Channel& coordinator)
      : allocation_(std::move(allocation)), coordinator_(coordinator) {}

  [[nodiscard]] const Allocation& allocation() const { return allocation_; }

  /// Says why the job is pending, and keeps `connection` from giving up meanwhile. Returns when to
  /// call it again.
  Instant follow_queue(Connection& connection);
  void leave_queue();

  /// What has become of a job that has ended, fallen silent or lost its connection. Nothing if that
  /// was not Slurm's doing.
  [[nodiscard]] std::optional<Lost> explain_end(Connection& connection) const;

 private:
  Allocation allocation_;
  protocol::Channel& coordinator_;
  Instant queued_at_ = now();
  Instant look_at_ = now() + kFirstLook;
  std::string reason_;

  static constexpr double kFirstLook = 0.5;
};

}  // namespace heddle::remote
