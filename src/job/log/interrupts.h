#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "protocol/channel.h"
#include "support/base/clock.h"
#include "support/os/process.h"

namespace heddle::job {

/// Watches for everything that ends a job early: the coordinator's word or its death, a signal,
/// the job's timeout, and the time allowed for cleaning up after any of those.
class Interrupts {
 public:
  enum class Level : std::uint8_t { none, cancel, abort };

  /// The job's timeout stands still while this lives.
  class Pause {
   public:
    explicit Pause(Interrupts& interrupts);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    Interrupts& interrupts_;
    double seconds_left_;
  };

  Interrupts(protocol::Channel& channel, double timeout_seconds, double cleanup_seconds);
  /// For the steps, whose job supervisor keeps the time. Without it they have no lease, and stop at
  /// once.
  explicit Interrupts(protocol::Channel& job_supervisor);

  /// Looks without waiting. The level never falls.
  Level check();

  /// `check` may change when one of these is readable, or at the deadline.
  [[nodiscard]] std::vector<int> descriptors() const;
  [[nodiscard]] Instant deadline() const { return deadline_; }

  [[nodiscard]] Level level() const { return level_; }
  [[nodiscard]] bool is_connected() const { return connected_; }
  /// The frames that `check` has read and that are no interrupts.
  [[nodiscard]] std::vector<std::pair<protocol::FrameType, std::string>> take_other_frames() {
    return std::exchange(other_frames_, {});
  }
  /// The payloads of those of them that are of one type. The rest stay.
  [[nodiscard]] Strings take_frames(protocol::FrameType type);
  [[nodiscard]] bool timed_out() const { return timed_out_; }

 private:
  void raise_to(Level level);

  protocol::Channel& channel_;
  SignalQueue signals_;
  Instant deadline_;
  double cleanup_seconds_;
  Level level_ = Level::none;
  Level when_alone_ = Level::cancel;
  std::vector<std::pair<protocol::FrameType, std::string>> other_frames_;
  bool connected_ = true;
  bool timed_out_ = false;
};

}  // namespace heddle::job
