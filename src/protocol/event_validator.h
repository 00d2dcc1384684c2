#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "protocol/events.h"
#include "protocol/job_spec.h"
#include "support/base/clock.h"

namespace heddle::protocol {

/// The most that one frame from a job may hold.
constexpr std::size_t kLargestJobFrame = std::size_t{8} << 20U;

/// Checks what a job reports, and bounds how much that is and how long it takes. A job can tamper
/// with the process that runs its steps, and another host can send anything. Methods throw `Error`
/// for what no worker of this build would send.
class EventValidator {
 public:
  enum class Sender : std::uint8_t {
    /// A whole worker on another host.
    host,
    /// The steps' process, which has no say about waiting, GPUs or hosts.
    steps,
  };

  EventValidator(const JobSpec& spec, Sender sender);

  /// For `log`, `terminal` and `progress` frames.
  void count_log(std::size_t bytes);
  void count_mask(std::size_t bytes);
  /// For a request that the job supervisor answers, and that can give rise to an event.
  void count_local_request();
  /// For a request that goes on to the coordinator, or its recall.
  void count_coordinator_request();
  [[nodiscard]] JobEvent check(std::string_view payload);

  /// By when its result must have come.
  [[nodiscard]] Instant deadline() const { return waiting_since_ ? kNever : deadline_; }
  /// For time that the job has lost through no fault of its own.
  void allow(double seconds) { deadline_ += seconds; }

 private:
  void require_turn(bool is_allowed = true) const;
  void check_result(const JobFinished& result) const;

  Sender sender_;
  bool may_pause_;
  bool has_finished_ = false;
  Strings outputs_;
  Instant deadline_;
  std::optional<Instant> waiting_since_;
  std::size_t log_bytes_ = 0;
  std::size_t mask_bytes_ = 0;
  std::size_t event_bytes_ = 0;
  std::size_t kept_bytes_ = 0;
  std::size_t result_bytes_ = 0;
  int coordinator_requests_ = 0;
};

}  // namespace heddle::protocol
