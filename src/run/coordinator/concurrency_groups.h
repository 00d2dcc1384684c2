#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "run/coordinator/concurrency_queue.h"
#include "run/coordinator/recorder.h"
#include "support/base/clock.h"

namespace heddle::run {

/// Follows the places of one run's workflows and jobs in the `ConcurrencyQueue`, and records how
/// they change.
class ConcurrencyGroups {
 public:
  struct Turn {
    std::size_t gate = 0;
    /// Why the member is cancelled; empty if it may go ahead.
    std::string superseded;
  };

  ConcurrencyGroups(std::string folder, protocol::Owner launcher, Recorder& recorder)
      : queue_(std::move(folder), launcher), launcher_pid_(launcher.pid), recorder_(recorder) {}

  void join(const plan::JoinGroup& request);
  void leave(std::size_t gate);

  /// Returns the next change, which has been recorded.
  [[nodiscard]] std::optional<Turn> next();
  /// Returns when to call `next` again, unless `descriptor` is readable sooner.
  [[nodiscard]] Instant deadline() const { return members_.empty() ? kNever : check_at_; }
  [[nodiscard]] int descriptor() const { return events_.get(); }

 private:
  struct Member {
    enum class State : std::uint8_t { pending, admitted, superseded };

    plan::JoinGroup request;
    /// This is empty if the folder cannot be written, or the group is full.
    std::optional<ConcurrencyQueue::Place> place;
    State state = State::pending;
    std::string superseded_by;
    /// When another member was first seen ahead of this one.
    Instant waiting_since = kNever;
    /// While this member is pending, the descriptor reports when the member before it leaves.
    Fd predecessor;
  };

  /// Adds `fifo` to `events_`. If that fails, the queue is checked again soon instead.
  void watch(const Fd& fifo, std::uint32_t events);
  [[nodiscard]] std::optional<Turn> examine(Member& member,
                                            const ConcurrencyQueue::Snapshot& queue);

  ConcurrencyQueue queue_;
  int launcher_pid_;
  Recorder& recorder_;
  std::map<std::size_t, Member> members_;
  Instant check_at_ = 0;
  /// An epoll instance with the pipes of all members, once there has been one.
  Fd events_;
};

}  // namespace heddle::run
