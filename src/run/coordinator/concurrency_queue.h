#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "support/ledger/ledger.h"
#include "workflow/plan/commands.h"

namespace heddle::run {

/// The queues of one repository's concurrency groups, in a folder that all its runs share.
///
/// Each member has a locked record, whose name is a digest of its group and its number in the order
/// of arrival. The first member that lives is in progress, and the rest are pending. A newcomer
/// supersedes a member by adding a note to its record. Each member also has a named pipe, through
/// which it is woken for a note, and by which the next member sees it leave.
class ConcurrencyQueue {
 public:
  /// GitHub's limit for `queue: max`.
  static constexpr std::size_t kMostPending = 100;

  /// A member's place. It lasts until `leave`, or until this process and the owner have both died.
  struct Place {
    std::string name;
    /// This becomes readable when the member is superseded.
    Fd wakeups;
    ledger::Entry record;
  };

  /// The members of all groups at one moment.
  class Snapshot {
   public:
    struct Ahead {
      /// The description of the member that is in progress.
      std::string in_progress;
      /// The name of the place directly before this one.
      std::string nearest;
    };

    explicit Snapshot(std::vector<ledger::Record> members) : members_(std::move(members)) {}

    /// Returns the description of the member that has superseded this one, or an empty string.
    [[nodiscard]] std::string superseded_by(const Place& place) const;
    /// Returns nothing if it is this member's turn.
    [[nodiscard]] std::optional<Ahead> ahead_of(const Place& place) const;
    [[nodiscard]] std::size_t size() const { return members_.size(); }

   private:
    std::vector<ledger::Record> members_;
  };

  /// If this process is killed, its places last as long as `owner`, which cleans up after it.
  ConcurrencyQueue(std::string folder, protocol::Owner owner)
      : folder_(std::move(folder)), owner_(owner) {}

  /// Adds a member at the end of its group, and supersedes the members that `rule` says it does.
  /// Returns nothing if the group is full. Throws `Error`.
  [[nodiscard]] std::optional<Place> join(const plan::Concurrency& rule,
                                          const std::string& description) const;
  void leave(Place& place) const;

  [[nodiscard]] Snapshot read() const { return Snapshot(ledger::list(folder_)); }
  /// Returns a descriptor that reports a hang-up when the member with that place leaves. It is not
  /// open if that member's process has gone already.
  [[nodiscard]] Fd watch(const std::string& place) const;

 private:
  [[nodiscard]] std::string fifo_path(const std::string& place) const;

  std::string folder_;
  protocol::Owner owner_;
};

}  // namespace heddle::run
