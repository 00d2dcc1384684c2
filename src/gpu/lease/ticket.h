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

/// A place in the queue, and then the record of a lease. docs/reference/leases.md describes the
/// format.
struct Ticket {
  int format = kTicketFormat;
  std::string boot;
  int pid = 0;
  std::size_t start_time = 0;
  /// For people.
  std::string holder;
  double since = 0;

  /// It needs `count` of one of the sets in `wants`. Those leave out what it cannot use at present,
  /// so as to stand in nobody's way; `candidates` has all.
  std::size_t count = 0;
  std::vector<Strings> wants;
  Strings candidates;
  /// The name of the slots of which it needs one now, if any.
  std::string slots;
  /// How many of those it takes the machine to have.
  std::size_t slot_limit = 0;
  /// Its job has begun, and so gets a slot before any that has not.
  bool resuming = false;
  /// Names what keeps it waiting outside the queue, such as a lack of memory; else empty.
  std::string held_back_by;

  Strings held;
  /// The unowned memory and the uncorrected errors of each of those when it got them.
  std::vector<std::optional<std::size_t>> memory_before;
  std::vector<std::optional<std::size_t>> errors_before;

  // The rest is not stored: the file's name and the kernel tell it.
  /// Names sort in the order of arrival.
  std::string name;
  uid_t user = 0;
  /// Its process still lives.
  bool alive = true;
  /// Its process has lately shown that it is not stopped.
  bool awake = true;
  /// If not, it may have held anything.
  bool readable = true;

  [[nodiscard]] std::string token() const;
  [[nodiscard]] bool is_waiting() const { return alive && readable && held.empty(); }
  /// Whether the two differ in nothing that decides their turn but their time of arrival.
  [[nodiscard]] bool waits_like(const Ticket& other) const;
  /// "alice (acme/kernels, run 3, job test; process 4321)".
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

/// All but the one called `own`, in the order of arrival.
[[nodiscard]] std::vector<Ticket> read_tickets(const LockFolder& folder, std::string_view own = "");

/// Only those whose owners have died, which spares reading the rest.
[[nodiscard]] std::vector<Ticket> read_dead_tickets(const LockFolder& folder, std::string_view own);

/// Whether the owner of the ticket with this name lives. It costs one system call.
[[nodiscard]] bool is_alive(const LockFolder& folder, const std::string& name);

/// Hangs up when the ticket with this name changes or leaves the queue, or its owner dies. It is
/// not open if that cannot be watched for.
[[nodiscard]] Fd watch_ticket(const LockFolder& folder, const std::string& name);

/// For how long it counts as `awake` if its owner does not write it again.
[[nodiscard]] double seconds_until_asleep(const LockFolder& folder, const std::string& name);

/// False if it is not there, or is another user's.
bool remove_ticket(const LockFolder& folder, const std::string& name);

/// The tokens of the leases under which this process runs, the innermost last.
[[nodiscard]] Strings enclosing_leases();

/// What a GPU is held by. Under `heddle lease`, the GPUs of that lease are handed out again among
/// the processes inside it, under names of their own.
[[nodiscard]] std::string lock_name(const LockFolder& folder, const protocol::Gpu& gpu);

/// This process's ticket. Others see it from the first `publish` until it is destroyed.
class OwnTicket {
 public:
  OwnTicket(const LockFolder& folder, std::string holder);
  OwnTicket(const OwnTicket&) = delete;
  OwnTicket& operator=(const OwnTicket&) = delete;
  ~OwnTicket();

  /// Under a guard. Returns whether anything has changed. Throws `Error`.
  bool publish();
  /// Shows that this process is not stopped, if that is due. False if it must `publish` anew.
  [[nodiscard]] bool show_life();
  [[nodiscard]] Instant next_heartbeat() const;
  /// Leaves the file behind, so that the next taker waits for the processes that bear its token.
  void abandon() { abandoned_ = true; }

  Ticket record;

 private:
  const LockFolder& folder_;
  Fd file_;
  /// What `watch_ticket` watches.
  Fd fifo_;
  std::string written_;
  Instant written_at_ = 0;
  bool abandoned_ = false;
};

}  // namespace heddle::lease
