#pragma once

#include <sys/resource.h>

#include <string>
#include <string_view>
#include <vector>

#include "support/os/process_tree.h"

// How the processes of a lease are known. They have its token in `HEDDLE_LEASE`. Only their own
// user can read that, and `env -i` drops it, so they also have a number made from the token as
// their limit on file locks, which Linux hands down, shows to everyone and does not enforce.
namespace heddle::lease {

/// While it lives, the processes that this one starts bear the token.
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

[[nodiscard]] bool bears(const ProcessInfo& process, std::string_view token);
/// Of every user, as far as /proc shows them.
[[nodiscard]] std::vector<ProcessInfo> find_lease_processes(std::string_view token);

}  // namespace heddle::lease
