#include "gpu/lease/lease_processes.h"

#include <unistd.h>

#include <charconv>

#include "support/os/files.h"

namespace heddle::lease {
namespace {

/// Returns the limit that stands for `token`. The limit has 19 digits, and is never the usual
/// "unlimited".
rlim_t limit_for(std::string_view token) {
  rlim_t bits = 0;
  const auto digits = token.substr(0, 15);
  std::from_chars(digits.begin(), digits.end(), bits, 16);
  return (rlim_t{1} << 62U) | bits;
}

bool has_variable(pid_t pid, std::string_view token) {
  return has(split(variable_of(pid, "HEDDLE_LEASE").value_or(""), ','), token);
}

}  // namespace

LeaseTag::LeaseTag(std::string token) : token_(std::move(token)) {
  ::getrlimit(RLIMIT_LOCKS, &before_);
  const rlimit marked{limit_for(token_), before_.rlim_max};
  ::setrlimit(RLIMIT_LOCKS, &marked);
}

LeaseTag::~LeaseTag() {
  ::setrlimit(RLIMIT_LOCKS, &before_);
}

bool carries_token(const ProcessInfo& process, std::string_view token) {
  return contains(read_attribute(cat("/proc/", process.pid, "/limits")),
                  cat(' ', limit_for(token), ' ')) ||
         has_variable(process.pid, token);
}

std::vector<ProcessInfo> find_lease_processes(std::string_view token) {
  // Scan twice, because one scan misses a process that forks and exits while the scan runs.
  std::vector<ProcessInfo> found;
  for (int look = 0; look < 2 && found.empty(); ++look) {
    found = all_processes();
    std::erase_if(found, [&](const ProcessInfo& process) {
      return process.zombie || process.pid == ::getpid() || !carries_token(process, token);
    });
  }
  return found;
}

}  // namespace heddle::lease
