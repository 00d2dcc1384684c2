#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/text.h"
#include "support/os/environment.h"
#include "support/os/fd.h"

namespace heddle {

struct Command {
  /// The file to execute. If empty, `argv[0]` is looked up on the `PATH` of `environment`.
  std::string program;
  Strings argv;
  StringMap environment;
  /// The working directory. If empty, the child inherits this process's.
  std::string directory;
};

/// The descriptors that a child gets; -1 stands for /dev/null.
struct Stdio {
  int in = -1;
  int out = -1;
  int err = -1;
};

/// A file in memory. Unlike a pipe it never fills, so nobody has to read while a child writes.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content = {});

  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] std::string content() const { return read_from_start(fd()); }

 private:
  Fd fd_;
};

enum class Grouping : std::uint8_t { inherit, own_group, own_session };

/// Returns a command that runs this build of heddle in `role`, even if its file has been replaced.
[[nodiscard]] Command own_command(const std::string& role);
/// Returns the command for a setting that names a program or is a line for the shell.
[[nodiscard]] Command shell_command(const std::string& setting, StringMap environment);

/// Starts a process with default signal handling. The caller reaps it.
[[nodiscard]] pid_t spawn(const Command& command, Stdio stdio, Grouping grouping);

/// Reaps `pid` and returns its exit code, or 128 plus the signal that ended it.
int wait_for_exit(pid_t pid);

/// Returns the executable called `name` in the colon-separated `search_path`, or an empty string.
[[nodiscard]] std::string find_program(std::string_view name, std::string_view search_path);

struct Captured {
  int exit_code = 0;
  std::string out;
  std::string err;
};

/// Runs a short command to its end, in whatever way lets its caller stop it.
using Runner = std::function<Captured(const Command&)>;
/// A `Runner` that cannot be stopped.
[[nodiscard]] Captured run_plainly(const Command& command);

/// Runs a short command to its end, with `input` as its standard input.
[[nodiscard]] Captured capture(const Command& command, std::string_view input = {});
/// Like `capture`, but returns nothing if the command takes longer than `seconds` or `give_up`
/// returns true. The command's process group does not outlive the call.
[[nodiscard]] std::optional<Captured> capture_within(const Command& command, double seconds,
                                                     const std::function<bool()>& give_up = {});
/// Runs short commands side by side.
[[nodiscard]] std::vector<Captured> capture_all(const std::vector<Command>& commands);

/// Threads that start while this object lives block all signals, leaving them to a `SignalQueue`.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t before_{};
};

/// Blocks signals and delivers them through a descriptor, for use in a poll loop.
class SignalQueue {
 public:
  explicit SignalQueue(const std::vector<int>& signals);

  [[nodiscard]] int fd() const { return fd_.get(); }
  /// Returns the next pending signal, or 0.
  [[nodiscard]] int take() const;
  /// Like `take`, but skips signals that the terminal has sent to the whole process group.
  [[nodiscard]] int take_personal() const;

 private:
  Fd fd_;
};

}  // namespace heddle
