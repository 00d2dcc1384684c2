#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/channel.h"
#include "protocol/hosts.h"
#include "protocol/platform.h"
#include "support/base/error.h"
#include "support/os/process.h"

namespace heddle::hosts {

/// heddle cannot run on that host, however often it tries.
class UnfitHost : public Error {
 public:
  using Error::Error;
};

/// How a transport opens a byte stream to a host.
struct ShellLauncher {
  /// This command's standard streams must lead to `/bin/sh` on the host.
  Command command;
  /// In a cluster, this environment variable holds the name of the node that the shell runs on.
  std::string node_variable;
  /// If the command fails and has printed one of these keys, the value tells the user what to do.
  StringMap remedies;
};

/// The launcher's process has its token in this variable, by which recovery finds the process.
constexpr const char* kLauncherTokenVariable = "HEDDLE_LINK";

/// Returns how many seconds to wait after a temporary fault, such as a server that has too many
/// clients at once. Returns nothing if there have been enough `attempts`.
[[nodiscard]] std::optional<double> backoff_pause(int attempts);

/// The process that leads to a host. It starts a shell there, which gets a copy of this program if
/// the host lacks one and then becomes the remote agent. Whatever else the host prints before that
/// is ignored.
class HostConnection {
 public:
  /// The host may stay silent for `timeout` seconds. Throws `Error`.
  HostConnection(ShellLauncher launcher, double timeout, const std::string& work_dir,
                 const std::string& token);
  HostConnection(const HostConnection&) = delete;
  HostConnection& operator=(const HostConnection&) = delete;
  ~HostConnection() { close(0); }

  /// Waits until the host prints something, one of `others` is readable, or the deadline comes.
  /// Returns whether the remote agent listens. Throws `Error` if it never will.
  [[nodiscard]] bool advance(const std::vector<int>& others, Instant deadline);
  /// Gives the host that many seconds more than the timeout for its next line.
  void allow(double seconds) { give_up_at_ = now() + seconds + timeout_; }
  [[nodiscard]] double timeout() const { return timeout_; }
  [[nodiscard]] bool has_answered() const { return stage_ != Stage::launched; }
  [[nodiscard]] bool is_ready() const { return stage_ == Stage::ready; }
  /// Returns the name of the cluster's node once the host has answered. It is empty elsewhere.
  [[nodiscard]] const std::string& node() const { return node_; }

  [[nodiscard]] protocol::Channel& channel() { return channel_; }
  /// Returns the launcher's standard error. Call `read_errors` when it is readable.
  [[nodiscard]] int errors_fd() const { return errors_.get(); }
  void read_errors();
  /// Returns the last lines of the launcher's standard error, fit for a message.
  [[nodiscard]] std::string last_error() const;
  [[nodiscard]] const std::string& error_output() const { return error_output_; }

  /// Closes the launcher's input, and ends the launcher unless it exits within `timeout_seconds`.
  /// Returns whether it exited by itself with code 0.
  bool close(double timeout_seconds);

 private:
  enum class Stage : std::uint8_t { launched, answered, copying_program, ready };

  void take_line(std::string_view line);
  void take_system_line(Strings parts);
  bool send_more();
  [[noreturn]] void throw_ended();
  bool await_exit(Instant deadline);

  double timeout_;
  StringMap remedies_;
  std::string marker_;
  Fd input_;
  Fd output_;
  Fd errors_;
  pid_t pid_ = 0;
  int exit_code_ = -1;
  protocol::Channel channel_{-1, -1};
  Stage stage_ = Stage::launched;
  Instant give_up_at_ = kNever;
  std::string unsent_;
  /// This program's file is open while it is being sent.
  Fd program_;
  std::string unfinished_line_;
  std::size_t bytes_received_ = 0;
  std::string error_output_;
  /// This is empty if the host has another C library.
  std::string glibc_version_;
  std::string node_;
};

/// Returns the remote agent's first line, after which it is silent until it has its request.
[[nodiscard]] std::string greeting(std::string_view marker);

}  // namespace heddle::hosts
