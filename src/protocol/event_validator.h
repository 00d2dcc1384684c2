#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>

#include "protocol/job_spec.h"
#include "protocol/worker_messages.h"

namespace heddle::protocol {

/// The most that one frame from a job may hold.
constexpr std::size_t kLargestJobFrame = std::size_t{8} << 20U;

/// Checks what a job reports, and bounds how much that is and how long it takes. A job can tamper
/// with its steps process, and another host can send anything.
class EventValidator {
 public:
  /// Only a whole worker on another host can find that its job has no host after all.
  enum class Sender : std::uint8_t { host, steps };

  EventValidator(const JobSpec& spec, Sender sender);

  /// Decodes the frame as one of the variant `Link`. Throws `Error` for what no worker of this
  /// build would send, and for more than a job may send.
  template <typename Link>
  [[nodiscard]] Link accept(const Frame& frame) {
    auto message = frame.as<Link>();
    std::visit([&](const auto& each) { check(each, frame); }, message);
    return message;
  }

  /// Returns the time by which the job's result must have come.
  [[nodiscard]] Instant deadline() const { return waiting_since_ ? kNever : deadline_; }
  /// Moves the deadline for time that the job has lost through no fault of its own.
  void allow(double seconds) { deadline_ += seconds; }

 private:
  void check(const LogText& text, const Frame& frame);
  void check(const FailureMark& /*mark*/, const Frame& frame) { count_output(frame); }
  void check(const Progress& /*progress*/, const Frame& frame) { count_output(frame); }
  void check(const ShellOutput& /*output*/, const Frame& frame) { count_output(frame); }
  void check(const JobEvent& event, const Frame& frame);
  void check(const StepsEvent& event, const Frame& frame);
  void check(const SupervisorRequest& request, const Frame& frame);
  void check(const CoordinatorRequest& request, const Frame& frame);
  void check(const WithdrawRequest& withdrawal, const Frame& frame);
  void check(const Mask& mask, const Frame& frame);
  void check(const auto& /*other*/, const Frame& frame) { count_event_bytes(frame.body.size()); }

  template <typename Event>
  void check_event(const Event& event, const Frame& frame);
  void check_result(const JobFinished& result) const;
  void count_output(const Frame& frame);
  void count_event_bytes(std::size_t bytes);
  void require_turn(bool is_allowed = true) const;
  /// Requires a step that has started and not finished, or 0.
  void require_open(int step) const { require_turn(step == 0 || open_steps_.contains(step)); }

  Sender sender_;
  bool may_pause_;
  bool has_finished_ = false;
  Strings outputs_;
  Instant deadline_;
  std::optional<Instant> waiting_since_;
  int steps_started_ = 0;
  std::set<int> open_steps_;
  int step_of_last_text_ = 0;
  std::size_t log_bytes_ = 0;
  std::size_t mask_bytes_ = 0;
  std::size_t event_bytes_ = 0;
  std::size_t kept_bytes_ = 0;
  std::size_t result_bytes_ = 0;
  int coordinator_requests_ = 0;
};

}  // namespace heddle::protocol
