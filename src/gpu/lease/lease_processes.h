#pragma once

#include <sys/resource.h>

#include <string>
#include <string_view>
#include <vector>

#include "support/os/process_tree.h"

// Identifies the processes of a lease. Each has the lease's token in `HEDDLE_LEASE`. Other users
// cannot read that variable, and `env -i` drops it. So each process also has a number derived from
// the token as its limit on file locks (`RLIMIT_LOCKS`). Linux passes that limit on to children,
// shows it to every user, and does not enforce it.
namespace heddle::lease {

/// While this object lives, every process that this process starts has the token's limit on file
/// locks.
class LeaseTag {
 public:
  explicit LeaseTag(std::string token);
  LeaseTag(const LeaseTag&) = delete;
  LeaseTag& operator=(const LeaseTag&) = delete;
  ~LeaseTag();

  [[nodiscard]] const std::string& token() const { return token_; }

 private:
  std::string token_;
  rlimit before_{};
};

/// Returns whether `process` carries `token`, in its limit on file locks or in `HEDDLE_LEASE`.
[[nodiscard]] bool carries_token(const ProcessInfo& process, std::string_view token);
/// Returns the other processes that carry `token`, of every user whose processes /proc shows.
[[nodiscard]] std::vector<ProcessInfo> find_lease_processes(std::string_view token);

}  // namespace heddle::lease
