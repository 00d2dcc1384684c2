#include "hosts/rented/provider_call.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "support/base/error.h"
#include "support/os/process_group.h"

namespace heddle::hosts {
namespace {

/// The time between TERM and KILL, which lets a request that is under way get its answer.
constexpr double kProviderGraceSeconds = 10;
constexpr std::size_t kLinesShown = 10;

/// Returns whether `leader` has exited, without reaping it. Reaps every other child, because a
/// command may be waiting for one of its daemons that this process has adopted.
bool has_exited(pid_t leader) {
  while (true) {
    siginfo_t exited{};
    if (::waitid(P_ALL, 0, &exited, WEXITED | WNOHANG | WNOWAIT) != 0 || exited.si_pid == 0)
      return false;
    if (exited.si_pid == leader) return true;
    ::waitpid(exited.si_pid, nullptr, 0);
  }
}

}  // namespace

ProviderCall::ProviderCall(const config::Provider& provider, Instant deadline,
                           std::vector<int> interrupts)
    : deadline(deadline), interrupts_(std::move(interrupts)) {
  overlay(environment_, provider.variables);
  for (const auto& [name, source] : provider.secrets) {
    environment_[name] = source.resolve([&](const Command& command) {
      auto result = capture(command);
      if (result.exit_code < 0) throw Error("its command " + describe_exit(result));
      return result;
    });
    hide(environment_[name]);
  }
}

Captured ProviderCall::capture(const Command& command) const {
  const SignalQueue exits({SIGCHLD});
  // Use files and not pipes, because a daemon that the command starts would keep a pipe open.
  const MemoryFile out;
  const MemoryFile err;
  const pid_t pid = spawn(command, {-1, out.fd(), err.fd()}, Grouping::own_session);
  const auto await = [&](Instant until, const std::vector<int>& others) {
    auto watched = others;
    watched.push_back(exits.fd());
    while (!has_exited(pid)) {
      if (now() >= until || std::ranges::any_of(others, is_readable)) return false;
      wait_for_input(watched, milliseconds_until(until));
      static_cast<void>(exits.take());
    }
    return true;
  };
  const bool by_itself = await(deadline, interrupts_);
  if (!by_itself)
    stop_process_group(pid, kProviderGraceSeconds, [&](Instant until) { await(until, {}); });
  const int code = wait_for_exit(pid);
  return {by_itself ? code : -1, out.content(), err.content()};
}

std::string ProviderCall::describe_exit(const Captured& result) const {
  if (result.exit_code >= 0) return cat("ended with exit code ", result.exit_code);
  return now() >= deadline ? "did not finish in time" : "was cancelled";
}

std::string ProviderCall::run(const std::string& what, const std::string& command,
                              const StringMap& variables, const ProgressCallback& report) const {
  auto environment = environment_;
  overlay(environment, variables);
  auto result = capture(shell_command(command, std::move(environment)));
  auto lines = words(masked(result.err), "\r\n");
  if (lines.size() > kLinesShown) lines.erase(lines.begin(), lines.end() - kLinesShown);
  for (auto& line : lines) line = printable(line.substr(0, 500));
  std::string last;
  if (result.exit_code != 0 && !lines.empty()) {
    last = ": " + lines.back();
    lines.pop_back();
  }
  for (const auto& line : lines) report(cat(what, ": ", line));
  if (result.exit_code == 0) return std::move(result.out);
  throw Error(cat("the provider's ", what, " command ", describe_exit(result), last));
}

}  // namespace heddle::hosts
