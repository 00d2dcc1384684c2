#include "support/os/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle {
namespace {

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Returns the signals that a child would inherit as ignored. heddle changes none after its start.
const std::vector<int>& ignored_signals() {
  static const auto signals = [] {
    std::vector<int> found = {SIGPIPE};
    for (int signal = 1; signal < NSIG; ++signal) {
      struct sigaction action{};
      if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
        found.push_back(signal);
    }
    return found;
  }();
  return signals;
}

bool redirect(int from, int to) {
  if (from < 0) from = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  if (from < 0) return false;
  return from == to ? ::fcntl(to, F_SETFD, 0) == 0 : ::dup2(from, to) == to;
}

bool redirect(Stdio stdio) {
  return redirect(stdio.in, STDIN_FILENO) && redirect(stdio.out, STDOUT_FILENO) &&
         redirect(stdio.err, STDERR_FILENO);
}

/// Does what `posix_spawn` does, without its system call for each of the 64 signals and a stack of
/// its own. Those add about 50 microseconds, or 5%, to running /bin/true, and every step pays them.
struct Launch {
  const std::string& program;
  std::vector<char*> argv;
  std::vector<char*> variables;
  const std::string& directory;
  Stdio stdio;
  Grouping grouping;
  const std::vector<int>& ignored = ignored_signals();

  /// Sets `failure` to the error that kept the program from starting.
  pid_t start(volatile int& failure) const {
    const SignalsBlocked blocked;
    // NOLINTBEGIN(clang-analyzer-*fork,bugprone-unsafe-functions,cert-msc*)
    const pid_t pid = ::vfork();
    if (pid == 0) {
      execute();
      failure = errno;
      ::_exit(EXIT_FAILURE);
    }
    // NOLINTEND(clang-analyzer-*fork,bugprone-unsafe-functions,cert-msc*)
    if (pid < 0) failure = errno;
    return pid;
  }

  /// This runs in the parent's memory, and so only makes system calls.
  void execute() const {
    if (grouping == Grouping::own_session && ::setsid() < 0) return;
    if (grouping == Grouping::own_group && ::setpgid(0, 0) != 0) return;
    if (!redirect(stdio) || (!directory.empty() && ::chdir(directory.c_str()) != 0)) return;
    for (const int signal : ignored) {
      const bool nohup_holds = signal == SIGHUP && grouping == Grouping::inherit;
      if (!nohup_holds) static_cast<void>(std::signal(signal, SIG_DFL));
    }
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::execve(program.c_str(), argv.data(), variables.data());
  }
};

class Capture {
 public:
  Capture(const Command& command, std::string_view input, Grouping grouping = Grouping::inherit)
      : in_(input), pid_(spawn(command, {in_.fd(), out_.fd(), err_.fd()}, grouping)) {}

  [[nodiscard]] pid_t pid() const { return pid_; }

  [[nodiscard]] Captured finish() const {
    return {wait_for_exit(pid_), out_.content(), err_.content()};
  }

 private:
  MemoryFile in_;
  MemoryFile out_;
  MemoryFile err_;
  pid_t pid_;
};

}  // namespace

MemoryFile::MemoryFile(std::string_view content) : fd_(::memfd_create("heddle", MFD_CLOEXEC)) {
  if (!fd_ || !write_all(fd(), content)) throw_errno("cannot make a file in memory");
  if (!content.empty()) ::lseek(fd(), 0, SEEK_SET);
}

Command own_command(const std::string& role) {
  return {"/proc/self/exe", {"heddle", role}, inherited_environment(), ""};
}

Command shell_command(const std::string& setting, StringMap environment) {
  return {"/bin/sh",
          {"sh", "-c", is_file(setting) ? shell_quote(setting) : setting},
          std::move(environment),
          "/"};
}

pid_t spawn(const Command& command, Stdio stdio, Grouping grouping) {
  const auto& name = command.argv.at(0);
  const auto program = command.program.empty()
                           ? find_program(name, lookup(command.environment, "PATH"))
                           : command.program;
  if (program.empty()) throw Error(cat(name, ": command not found; install it or add it to PATH"));

  Strings argv = command.argv;
  Strings variables;
  variables.reserve(command.environment.size());
  for (const auto& [key, value] : command.environment) variables.push_back(cat(key, '=', value));

  volatile int failure = 0;
  const pid_t pid =
      Launch{program, pointers_to(argv), pointers_to(variables), command.directory, stdio, grouping}
          .start(failure);
  const int code = failure;
  if (code != 0 && pid > 0) wait_for_exit(pid);
  if (code == E2BIG) {
    throw Error(cat("cannot start ", name,
                    ": its environment is too large; Linux allows 128 KiB "
                    "for one variable, so pass large values in a file"));
  }
  if (code != 0) throw_errno(cat("cannot start ", program), code);
  return pid;
}

int wait_for_exit(pid_t pid) {
  int status = 0;
  while (::waitpid(pid, &status, 0) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for a process");
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::string find_program(std::string_view name, std::string_view search_path) {
  if (contains(name, "/")) return std::string(name);
  for (const auto& folder :
       split(search_path.empty() ? "/usr/local/bin:/usr/bin:/bin" : search_path, ':')) {
    auto path = cat(folder, '/', name);
    if (!folder.empty() && ::access(path.c_str(), X_OK) == 0 && is_file(path)) return path;
  }
  return {};
}

Captured capture(const Command& command, std::string_view input) {
  return Capture(command, input).finish();
}

Captured run_plainly(const Command& command) {
  return capture(command);
}

std::optional<Captured> capture_within(const Command& command, double seconds,
                                       const std::function<bool()>& give_up) {
  const Capture running(command, "", Grouping::own_group);
  const Instant deadline = now() + seconds;
  siginfo_t exited{};
  for (int pause_ms = 1; exited.si_pid == 0 && now() < deadline && !(give_up && give_up());
       pause_ms = std::min(pause_ms + 1, 50)) {
    ::poll(nullptr, 0, pause_ms);
    ::waitid(P_PID, static_cast<id_t>(running.pid()), &exited, WEXITED | WNOHANG | WNOWAIT);
  }
  ::kill(-running.pid(), SIGKILL);  // until the leader is reaped, its pid names this group alone
  // A process that is stuck in a driver survives even SIGKILL, so it is not waited for.
  return exited.si_pid == 0 ? std::nullopt : std::optional(running.finish());
}

std::vector<Captured> capture_all(const std::vector<Command>& commands) {
  std::vector<Capture> running;
  running.reserve(commands.size());
  for (const auto& command : commands) running.emplace_back(command, "");
  std::vector<Captured> results;
  results.reserve(running.size());
  for (const auto& each : running) results.push_back(each.finish());
  return results;
}

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before_);
}

SignalsBlocked::~SignalsBlocked() {
  ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

SignalQueue::SignalQueue(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  ::sigprocmask(SIG_BLOCK, &set, nullptr);
  fd_ = Fd(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!fd_) throw_errno("cannot watch for signals");
}

int SignalQueue::take_personal() const {
  signalfd_siginfo info{};
  while (::read(fd(), &info, sizeof info) > 0) {
    // When the terminal hangs up, only the session's leader gets SIGHUP.
    if (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP)
      return static_cast<int>(info.ssi_signo);
  }
  return 0;
}

int SignalQueue::take() const {
  signalfd_siginfo info{};
  return ::read(fd(), &info, sizeof info) > 0 ? static_cast<int>(info.ssi_signo) : 0;
}

}  // namespace heddle
