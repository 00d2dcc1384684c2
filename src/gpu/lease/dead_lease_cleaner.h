#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gpu/lease/ticket.h"

namespace heddle::lease {

/// Cleans up after lease holders that died. Each `sweep` does one step and does not wait. A free
/// lock does not make a GPU free, because the dead holder's processes can still be using the GPU.
class DeadLeaseCleaner {
 public:
  /// Checks the GPUs of a dead holder whose processes are gone.
  using Inspector = std::function<void(const Ticket& dead)>;

  /// `own` is the name of this process's ticket.
  explicit DeadLeaseCleaner(std::string own) : own_(std::move(own)) {}

  /// Signals the processes that carry the token of a dead ticket, but only if both the process and
  /// the ticket belong to this user. Throws `Error` if this process itself runs under a dead lease.
  void sweep(const LockFolder& folder, const Inspector& inspect);

  /// Returns whether nothing is left to clean up for a dead ticket. Another user's ticket file
  /// stays in the folder even then.
  [[nodiscard]] bool has_cleared(const Ticket& dead) const;
  /// Returns the processes of a dead ticket that this user cannot end, and can only wait for.
  [[nodiscard]] std::vector<pid_t> unkillable(const Ticket& dead) const;
  /// Returns whether calling `sweep` again soon would make progress.
  [[nodiscard]] bool is_busy() const { return busy_; }

 private:
  struct Progress {
    Instant began = now();
    std::set<std::pair<pid_t, std::uint64_t>> asked;
    std::vector<pid_t> unkillable;
    bool cleared = false;
  };

  void advance(const LockFolder& folder, const Ticket& dead, const Inspector& inspect);

  std::string own_;
  std::map<std::string, Progress> progress_;
  bool busy_ = false;
};

}  // namespace heddle::lease
