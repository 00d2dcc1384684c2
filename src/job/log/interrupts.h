#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "protocol/worker_messages.h"
#include "support/base/clock.h"
#include "support/os/process.h"

namespace heddle::job {

/// Watches for everything that ends a job early: the coordinator's message or its death, a signal,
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
  /// This is for the steps process, which aborts if its job supervisor dies and the lease is gone.
  explicit Interrupts(protocol::Channel& job_supervisor);

  /// Looks for interrupts without waiting, and returns the level, which never falls.
  Level check();

  /// `check` may change when one of these is readable, or at the deadline.
  [[nodiscard]] std::vector<int> descriptors() const;
  [[nodiscard]] Instant deadline() const { return deadline_; }

  [[nodiscard]] Level level() const { return level_; }
  [[nodiscard]] bool is_connected() const { return connected_; }
  /// Returns the messages that `check` has read and that are no interrupts, and forgets them.
  [[nodiscard]] std::vector<protocol::ToWorker> take_messages() {
    return std::exchange(messages_, {});
  }
  /// The same as `take_messages`, for the messages of one type. The others stay.
  template <typename Message>
  [[nodiscard]] std::vector<Message> take() {
    std::vector<Message> taken;
    for (auto& message : take_messages()) {
      if (auto* wanted = std::get_if<Message>(&message)) {
        taken.push_back(std::move(*wanted));
      } else {
        messages_.push_back(std::move(message));
      }
    }
    return taken;
  }
  [[nodiscard]] bool timed_out() const { return timed_out_; }

 private:
  void raise_to(Level level);

  protocol::Channel& channel_;
  SignalQueue signals_;
  Instant deadline_;
  double cleanup_seconds_;
  Level level_ = Level::none;
  Level when_alone_ = Level::cancel;
  std::vector<protocol::ToWorker> messages_;
  bool connected_ = true;
  bool timed_out_ = false;
};

}  // namespace heddle::job
