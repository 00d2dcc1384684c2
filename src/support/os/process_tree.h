#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

/// Makes this process the parent of any descendant whose own parent dies.
void become_subreaper();

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t session = 0;
  /// With `pid`, this names one process for as long as the machine is up.
  std::uint64_t start_time = 0;
  bool zombie = false;
};

[[nodiscard]] std::optional<ProcessInfo> inspect_process(pid_t pid);
[[nodiscard]] std::vector<ProcessInfo> all_processes();
[[nodiscard]] std::vector<ProcessInfo> own_children();
/// Returns the real user of a process, or nothing if the process is gone.
[[nodiscard]] std::optional<uid_t> user_of(pid_t pid);

/// Returns a variable as a process was started with it; nothing for another user's process.
[[nodiscard]] std::optional<std::string> variable_of(pid_t pid, std::string_view name);

/// Signals the process only if its pid has not gone to another since it was seen.
void send_signal(const ProcessInfo& process, int signal);

/// The time between TERM and KILL for what a job leaves behind, as on GitHub.
constexpr double kGraceSeconds = 2.5;

using ChildFilter = std::function<bool(const ProcessInfo&)>;

/// Ends and reaps this process's children that `selects` picks, with all their descendants: TERM
/// first, then KILL after `grace_seconds`. Returns as soon as they are gone. The result lists the
/// processes that outlived KILL, such as another user's or one stuck in a driver.
std::vector<pid_t> end_descendants(double grace_seconds, const ChildFilter& selects);

/// Like `end_descendants`, for all of this user's processes that were started with `name=token`.
/// `token` must be one that heddle has made up and given to nothing else.
std::vector<pid_t> end_lease_processes(std::string_view name, std::string_view token);

}  // namespace heddle
