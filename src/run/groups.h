#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/clock.h"
#include "ledger/ledger.h"
#include "plan/commands.h"
#include "run/recorder.h"

namespace heddle::run {

/// A run's places in concurrency groups. The groups of a repository are a ledger, with a record for
/// each member in the order of arrival: the first that lives is in progress, and the rest are
/// pending. A newcomer cancels a member by adding a note to its record.
class Groups {
 public:
  struct Turn {
    std::size_t gate = 0;
    /// Why it is cancelled; empty if it may go ahead.
    std::string superseded;
  };

  /// If the coordinator is killed, its places last until `front` has cleaned up.
  Groups(std::string folder, protocol::Owner front, Recorder& recorder)
      : folder_(std::move(folder)), front_(front), recorder_(recorder) {}

  void join(const plan::JoinGroup& request);
  void leave(std::size_t gate);

  /// The next change, which has been recorded.
  [[nodiscard]] std::optional<Turn> next();
  /// When to call that again.
  [[nodiscard]] Instant deadline() const { return members_.empty() ? kNever : look_at_; }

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
  };

  void line_up(Member& member);
  [[nodiscard]] std::optional<Turn> examine(Member& member,
                                            const std::vector<ledger::Record>& records);

  std::string folder_;
  protocol::Owner front_;
  Recorder& recorder_;
  std::map<std::size_t, Member> members_;
  Instant look_at_ = 0;
};

}  // namespace heddle::run
