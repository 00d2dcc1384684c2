#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/clock.h"
#include "protocol/events.h"
#include "protocol/job_spec.h"

namespace heddle::remote {

/// Checks what a job on another host reports, and bounds how much that is and how long it takes.
/// Methods throw `Error` for what no worker of this build would send.
class Screen {
 public:
  explicit Screen(const protocol::JobProgram& program);

  void count_log(std::size_t bytes);
  [[nodiscard]] protocol::JobEvent check(std::string_view payload);

  /// By when its result must have come.
  [[nodiscard]] Instant deadline() const { return waiting_since_ ? kNever : deadline_; }
  /// For time that the job has lost through no fault of its own.
  void allow(double seconds) { deadline_ += seconds; }

 private:
  void check_result(const protocol::JobFinished& result) const;

  Strings outputs_;
  Instant deadline_;
  std::optional<Instant> waiting_since_;
  std::size_t log_bytes_ = 0;
  std::size_t event_bytes_ = 0;
  std::size_t kept_bytes_ = 0;
  std::size_t result_bytes_ = 0;
};

}  // namespace heddle::remote
