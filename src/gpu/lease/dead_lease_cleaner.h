#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gpu/lease/ticket.h"

namespace heddle::lease {

/// Cleans up after holders that died, a step at a time and without waiting. A free lock does not
/// make a GPU free: the dead holder's processes can still be on it.
class DeadLeaseCleaner {
 public:
  /// Checks the GPUs of a dead holder whose processes are gone.
  using Inspector = std::function<void(const Ticket& dead)>;

  /// `own` names this process's ticket.
  explicit DeadLeaseCleaner(std::string own) : own_(std::move(own)) {}

  /// Ends this user's processes that bear the token of a dead ticket of this user's, and no other
  /// process. Throws `Error` if this process is itself one of them.
  void sweep(const LockFolder& folder, const Inspector& inspect);

  /// Whether nothing is left of a dead ticket. Its file stays if it is another user's.
  [[nodiscard]] bool has_cleared(const Ticket& dead) const;
  /// The processes that are in the way, and that this user can only wait for.
  [[nodiscard]] std::vector<pid_t> immovable(const Ticket& dead) const;
  /// Whether another `sweep` soon would get further.
  [[nodiscard]] bool is_busy() const { return busy_; }

 private:
  struct Progress {
    Instant began = now();
    std::set<std::pair<pid_t, std::uint64_t>> asked;
    std::vector<pid_t> immovable;
    bool cleared = false;
  };

  void advance(const LockFolder& folder, const Ticket& dead, const Inspector& inspect);

  std::string own_;
  std::map<std::string, Progress> progress_;
  bool busy_ = false;
};

}  // namespace heddle::lease
