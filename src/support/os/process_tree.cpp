#include "support/os/process_tree.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <set>

#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle {
namespace {

constexpr double kWaitAfterKill = 5;

bool has_children() {
  siginfo_t info{};
  return ::waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::vector<ProcessInfo> descendants(const ChildFilter& selects) {
  if (!has_children()) return {};
  std::multimap<pid_t, ProcessInfo> by_parent;
  for (const auto& process : all_processes()) by_parent.emplace(process.parent, process);
  std::vector<ProcessInfo> found;
  const auto take_children_of = [&](pid_t parent, bool all) {
    const auto [first, last] = by_parent.equal_range(parent);
    for (auto child = first; child != last; ++child) {
      if (all || selects(child->second)) found.push_back(child->second);
    }
    by_parent.erase(first, last);
  };
  take_children_of(::getpid(), false);
  for (std::size_t next = 0; next < found.size();) take_children_of(found[next++].pid, true);
  return found;
}

std::vector<pid_t> end_all(double grace_seconds,
                           const std::function<std::vector<ProcessInfo>()>& find) {
  const Instant kill_at = now() + grace_seconds;
  std::set<std::pair<pid_t, std::uint64_t>> asked;
  for (int pause_ms = 1;; pause_ms = std::min(pause_ms * 2, 50)) {
    const auto left = find();
    if (left.empty()) return {};
    std::vector<pid_t> alive;
    for (const auto& process : left) {
      if (process.zombie && process.parent == ::getpid() &&
          ::waitpid(process.pid, nullptr, WNOHANG) > 0) {
        continue;
      }
      alive.push_back(process.pid);
      if (now() >= kill_at) {
        send_signal(process, SIGKILL);
      } else if (asked.emplace(process.pid, process.start_time).second) {
        send_signal(process, SIGTERM);
        send_signal(process, SIGCONT);
      }
    }
    // No signal reaches another user's processes, such as sudo's, so they get only a short wait.
    const bool out_of_reach =
        std::ranges::all_of(alive, [](pid_t pid) { return ::kill(pid, 0) != 0 && errno == EPERM; });
    if (now() >= kill_at + kWaitAfterKill || (out_of_reach && !alive.empty() && pause_ms >= 50))
      return alive;
    if (!alive.empty()) ::poll(nullptr, 0, pause_ms);
  }
}

}  // namespace

std::optional<ProcessInfo> inspect_process(pid_t pid) {
  const auto line = read_attribute(cat("/proc/", pid, "/stat"));
  // The command's name comes before these fields and may itself hold spaces and brackets.
  const auto fields = words(line.substr(line.rfind(')') + 1));
  if (fields.size() < 20) return std::nullopt;
  return ProcessInfo{pid, std::stoi(fields[1]), std::stoi(fields[3]), std::stoull(fields[19]),
                     fields[0] == "Z"};
}

std::vector<ProcessInfo> all_processes() {
  std::vector<ProcessInfo> found;
  for (const auto& name : list_directory("/proc")) {
    if (!all_digits(name)) continue;
    if (const auto info = inspect_process(std::stoi(name))) found.push_back(*info);
  }
  return found;
}

std::optional<uid_t> user_of(pid_t pid) {
  const auto status = read_attribute(cat("/proc/", pid, "/status"));
  const auto at = status.find("\nUid:");
  if (at == std::string::npos) return std::nullopt;
  return static_cast<uid_t>(std::stoul(status.substr(at + 5)));
}

std::optional<std::string> variable_of(pid_t pid, std::string_view name) {
  const auto prefix = cat(name, '=');
  try {
    for (const auto& entry : split(read_file(cat("/proc/", pid, "/environ"), 16 * kMebibyte), 0)) {
      if (entry.starts_with(prefix)) return entry.substr(prefix.size());
    }
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void send_signal(const ProcessInfo& process, int signal) {
  const Fd handle(static_cast<int>(::syscall(SYS_pidfd_open, process.pid, 0)));
  const auto current = inspect_process(process.pid);
  if (!current || current->start_time != process.start_time) return;
  if (handle) {
    ::syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0);
  } else if (current->parent == ::getpid()) {
    // Without a pidfd only a child is safe: its pid stays taken until it is reaped here. The
    // others become children as their parents end.
    ::kill(process.pid, signal);
  }
}

void become_subreaper() {
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) throw_errno("cannot adopt orphaned processes");
}

std::vector<ProcessInfo> own_children() {
  auto found = descendants([](const ProcessInfo&) { return true; });
  std::erase_if(found, [](const ProcessInfo& each) { return each.parent != ::getpid(); });
  return found;
}

std::vector<pid_t> end_descendants(double grace_seconds, const ChildFilter& selects) {
  return end_all(grace_seconds, [&] { return descendants(selects); });
}

std::vector<pid_t> end_lease_processes(std::string_view name, std::string_view token) {
  return end_all(kGraceSeconds, [&] {
    auto found = all_processes();
    std::erase_if(found, [&](const ProcessInfo& process) {
      return process.zombie || process.pid == ::getpid() ||
             variable_of(process.pid, name) != token || user_of(process.pid) != ::getuid();
    });
    return found;
  });
}

}  // namespace heddle
