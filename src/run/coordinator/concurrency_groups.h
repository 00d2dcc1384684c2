#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "run/coordinator/recorder.h"
#include "support/base/clock.h"
#include "support/ledger/ledger.h"
#include "workflow/plan/commands.h"

namespace heddle::run {

/// A run's places in concurrency groups. The groups of a repository are a ledger, with a record for
/// each member in the order of arrival: the first that lives is in progress, and the rest are
/// pending. A newcomer cancels a member by adding a note to its record. Each member has a named
/// pipe too, through which it is woken for a note, and by which the next member sees it leave.
class ConcurrencyGroups {
 public:
  struct Turn {
    std::size_t gate = 0;
    /// Why it is cancelled; empty if it may go ahead.
    std::string superseded;
  };

  /// If the coordinator is killed, its places last until `front` has cleaned up.
  ConcurrencyGroups(std::string folder, protocol::Owner launcher, Recorder& recorder)
      : folder_(std::move(folder)), launcher_(launcher), recorder_(recorder) {}

  void join(const plan::JoinGroup& request);
  void leave(std::size_t gate);

  /// The next change, which has been recorded.
  [[nodiscard]] std::optional<Turn> next();
  /// When to call that again, unless `descriptor` is readable sooner.
  [[nodiscard]] Instant deadline() const { return members_.empty() ? kNever : look_at_; }
  [[nodiscard]] int descriptor() const { return events_.get(); }

 private:
  struct Member {
    plan::JoinGroup request;
    /// Nothing if the folder cannot be written, or the group's queue is full.
    std::optional<ledger::Entry> entry;
    std::string superseded_by;
    /// From when it is known to be pending.
    Instant waiting_since = kNever;
    bool admitted = false;
    bool cancelled = false;
    Fd own_fifo;
    /// Of the member before it, while it is pending.
    Fd predecessors_fifo;
  };

  void line_up(Member& member);
  [[nodiscard]] std::string fifo_path(const std::string& record) const;
  /// Adds `fifo` to `events_`. If it cannot, the next look comes soon instead.
  void watch(const Fd& fifo, std::uint32_t events);
  [[nodiscard]] std::optional<Turn> examine(Member& member,
                                            const std::vector<ledger::Record>& records);

  std::string folder_;
  protocol::Owner launcher_;
  Recorder& recorder_;
  std::map<std::size_t, Member> members_;
  Instant look_at_ = 0;
  /// An epoll instance with the pipes of all members, once there has been one.
  Fd events_;
};

}  // namespace heddle::run
