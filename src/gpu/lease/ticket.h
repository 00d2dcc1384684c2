#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "gpu/lease/lock_folder.h"
#include "protocol/gpus.h"
#include "support/base/clock.h"

namespace heddle::lease {

constexpr int kTicketFormat = 1;

/// A file in the lock folder that first marks a place in the queue, and then records the lease.
/// docs/reference/leases.md describes the format.
struct Ticket {
  int format = kTicketFormat;
  std::string boot;
  int pid = 0;
  std::size_t start_time = 0;
  /// A description of the owner, for display.
  std::string holder;
  /// When the owner joined the queue or, once it has a lease, when that lease began.
  double since = 0;

  /// The owner needs `count` GPUs from one of the sets in `wants`. The sets leave out the GPUs that
  /// the owner cannot use at present, so that the ticket blocks nobody needlessly. `candidates` has
  /// all matching GPUs.
  std::size_t count = 0;
  std::vector<Strings> wants;
  Strings candidates;
  /// The lock name of the slots of which the owner needs one now; empty if it needs none.
  std::string slots;
  /// The number of such slots that the machine has, according to the owner.
  std::size_t slot_limit = 0;
  /// Whether the owner's job has begun. Such a job gets a slot before any job that has not.
  bool resuming = false;
  /// An id for what keeps the owner waiting apart from the queue, such as a lack of memory; empty
  /// if nothing does.
  std::string held_back_by;

  /// The lock names of the GPUs that the owner has leased.
  Strings held;
  /// For each GPU in `held`, the unowned memory and the count of uncorrected errors when the lease
  /// began.
  std::vector<std::optional<std::size_t>> memory_before;
  std::vector<std::optional<std::size_t>> errors_before;

  // The remaining members are not stored in the file. They are filled in when the ticket is read.
  /// The file's name. Names sort in order of arrival.
  std::string name;
  uid_t user = 0;
  /// Whether the owning process is still alive.
  bool alive = true;
  /// Whether the owning process has recently written the ticket, which shows that it is not
  /// stopped.
  bool awake = true;
  /// Whether the file could be parsed. The owner of an unreadable ticket may have held any GPU.
  bool readable = true;

  [[nodiscard]] std::string token() const;
  [[nodiscard]] bool is_waiting() const { return alive && readable && held.empty(); }
  /// Returns whether the two tickets are equal in everything that decides their turn, except for
  /// their time of arrival.
  [[nodiscard]] bool waits_like(const Ticket& other) const;
  /// Returns text such as "alice (acme/kernels, run 3, job test; process 4321)".
  [[nodiscard]] std::string describe() const;

  static void fields(auto& self, auto&& field) {
    field("format", self.format);
    field("boot", self.boot);
    field("pid", self.pid);
    field("start_time", self.start_time);
    field("holder", self.holder);
    field("since", self.since);
    field("count", self.count);
    field("wants", self.wants);
    field("candidates", self.candidates);
    field("slots", self.slots);
    field("slot_limit", self.slot_limit);
    field("resuming", self.resuming);
    field("held_back_by", self.held_back_by);
    field("held", self.held);
    field("memory_before", self.memory_before);
    field("errors_before", self.errors_before);
  }
};

/// Returns all tickets except the one named `own`, in order of arrival.
[[nodiscard]] std::vector<Ticket> read_tickets(const LockFolder& folder, std::string_view own = "");

/// Works like `read_tickets`, but reads only the files of the tickets whose owners have died.
[[nodiscard]] std::vector<Ticket> read_dead_tickets(const LockFolder& folder, std::string_view own);

/// Returns whether the owner of the named ticket is alive. The check is cheap, because it reads no
/// file.
[[nodiscard]] bool is_alive(const LockFolder& folder, const std::string& name);

/// Returns a descriptor that reports a hang-up when the named ticket changes or leaves the queue,
/// or its owner dies. The descriptor is not open if the ticket cannot be watched.
[[nodiscard]] Fd watch_ticket(const LockFolder& folder, const std::string& name);

/// Returns for how much longer the named ticket counts as `awake` if its owner does not write it
/// again.
[[nodiscard]] double seconds_until_asleep(const LockFolder& folder, const std::string& name);

/// Removes a ticket and its pipe. Returns false if the ticket does not exist or belongs to another
/// user.
bool remove_ticket(const LockFolder& folder, const std::string& name);

/// Returns the tokens of the leases under which this process runs, the innermost last.
[[nodiscard]] Strings enclosing_leases();

/// Returns the name under which a GPU is held in the lock folder. Under `heddle lease`, the GPUs of
/// that lease are handed out again among the processes inside it, under separate names.
[[nodiscard]] std::string lock_name(const LockFolder& folder, const protocol::Gpu& gpu);

/// This process's ticket. Other processes see it from the first `publish` until the object is
/// destroyed.
class OwnTicket {
 public:
  OwnTicket(const LockFolder& folder, std::string holder);
  OwnTicket(const OwnTicket&) = delete;
  OwnTicket& operator=(const OwnTicket&) = delete;
  ~OwnTicket();

  /// Writes `record` to the ticket's file, and returns whether it has changed. The caller must have
  /// the folder's `Guard`. Throws `Error` if the file cannot be written.
  bool publish();
  /// Writes a heartbeat if one is due, to show that this process is not stopped. Returns false if
  /// the file is gone or cannot be written, in which case the caller must `publish` again.
  [[nodiscard]] bool write_heartbeat();
  [[nodiscard]] Instant next_heartbeat() const;
  /// Makes the destructor leave the file behind, so that the next claim waits for the processes
  /// that carry the ticket's token.
  void abandon() { abandoned_ = true; }

  Ticket record;

 private:
  const LockFolder& folder_;
  Fd file_;
  /// The named pipe that `watch_ticket` watches.
  Fd fifo_;
  std::string written_;
  Instant written_at_ = 0;
  bool abandoned_ = false;
};

}  // namespace heddle::lease
