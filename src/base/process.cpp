#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <limits>

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"

namespace heddle {
namespace {

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

class SpawnSettings {
 public:
  SpawnSettings(const std::string& directory, Stdio stdio, Grouping grouping) {
    posix_spawn_file_actions_init(&actions);
    redirect(stdio.in, STDIN_FILENO);
    redirect(stdio.out, STDOUT_FILENO);
    redirect(stdio.err, STDERR_FILENO);
    if (!directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());

    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    if (grouping == Grouping::inherit) sigdelset(&signals, SIGHUP);  // so that nohup holds for it
    posix_spawnattr_setsigdefault(&attributes, &signals);
    int flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    if (grouping == Grouping::own_group) flags |= POSIX_SPAWN_SETPGROUP;
    if (grouping == Grouping::own_session) flags |= POSIX_SPAWN_SETSID;
    posix_spawnattr_setflags(&attributes, static_cast<short>(flags));
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};

 private:
  void redirect(int from, int to) {
    if (from < 0) {
      posix_spawn_file_actions_addopen(&actions, to, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, from, to);
    }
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

std::string MemoryFile::content() const {
  ::lseek(fd(), 0, SEEK_SET);
  std::string bytes;
  for (auto chunk = read_some(fd()); !chunk.empty(); chunk = read_some(fd())) bytes += chunk;
  return bytes;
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

  const SpawnSettings settings(command.directory, stdio, grouping);
  pid_t pid = 0;
  const int code = ::posix_spawn(&pid, program.c_str(), &settings.actions, &settings.attributes,
                                 pointers_to(argv).data(), pointers_to(variables).data());
  if (code == E2BIG) {
    throw Error(cat("cannot start ", name,
                    ": its environment is too large; Linux allows 128 KiB "
                    "for one variable, so pass large values in a file"));
  }
  if (code != 0) throw_errno(cat("cannot start ", program), code);
  return pid;
}

std::optional<pid_t> spawn_copy(const std::function<int()>& play, Stdio stdio) {
  constexpr auto kLast = std::numeric_limits<unsigned>::max();
  const auto close_from = [](unsigned first) {
    return ::syscall(SYS_close_range, first, kLast, 0) == 0;
  };
  if (__libc_single_threaded == 0 || !close_from(kLast)) return std::nullopt;
  const pid_t pid = ::fork();
  if (pid < 0) throw_errno("cannot start a process");
  if (pid > 0) return pid;
  int code = EXIT_FAILURE;
  try {
    if (::setsid() < 0 || ::dup2(stdio.in, STDIN_FILENO) < 0 ||
        ::dup2(stdio.out, STDOUT_FILENO) < 0 || ::dup2(stdio.err, STDERR_FILENO) < 0 ||
        !close_from(STDERR_FILENO + 1) || ::chdir("/") != 0)
      throw_errno("cannot set up a process");
    code = play();
  } catch (const std::exception& error) {
    static_cast<void>(write_all(STDERR_FILENO, cat("heddle: ", error.what(), '\n')));
  }
  ::_exit(code);  // what lies further up the stack is the parent's to clean up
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
  // One that is stuck in a driver does not end even now, so it is not waited for.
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
    // When the terminal hangs up, only the session's leader is told.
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
