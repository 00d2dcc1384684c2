#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "protocol/channel.h"
#include "protocol/hosts.h"
#include "support/base/error.h"
#include "support/os/process.h"

namespace heddle::hosts {

/// heddle cannot run on that host, however often it tries.
class UnfitHost : public Error {
 public:
  using Error::Error;
};

/// Runs `argv` on the host if it is reached by SSH, and otherwise here. No shell reads its words.
[[nodiscard]] Command command_on(const protocol::Access& access, const Strings& argv);

/// How long to wait before another try, if `complaint` tells of a passing fault, such as an sshd
/// that has too many logins at once. Nothing if it does not, or if it has been `tried` often
/// enough.
[[nodiscard]] std::optional<double> pause_before_retry(std::string_view complaint, int tried);

/// The `ssh` or `srun` that leads to a host. It starts a shell there, which gets this program if
/// the host lacks it and then becomes the remote agent. What the host prints before that is passed
/// over.
class HostConnection {
 public:
  /// `launcher` comes before the shell's name: empty, or `srun` and its options. The process gets
  /// `token` in `HEDDLE_LINK`. Throws `Error`.
  HostConnection(const protocol::Access& access, const std::string& work_dir, Strings launcher,
                 const std::string& token);
  HostConnection(const HostConnection&) = delete;
  HostConnection& operator=(const HostConnection&) = delete;
  ~HostConnection() { close(0); }

  /// Waits until the remote agent listens, which it says, or `others` or the deadline end the wait.
  /// Throws `Error` if that will not happen.
  [[nodiscard]] bool advance(const std::vector<int>& others, Instant deadline);
  /// The host may take that much longer to say its next word.
  void allow(double seconds) { give_up_at_ = now() + seconds + access_.timeout; }
  [[nodiscard]] bool has_answered() const { return !system_.empty(); }
  /// Under Slurm, once it has.
  [[nodiscard]] const std::string& node() const { return node_; }

  [[nodiscard]] protocol::Channel& channel() { return channel_; }
  /// Call `read_complaints` when this is readable.
  [[nodiscard]] int complaints_fd() const { return errors_.get(); }
  void read_complaints();
  /// The last of what it wrote to standard error, fit for a message.
  [[nodiscard]] std::string complaint() const;
  [[nodiscard]] const std::string& all_complaints() const { return complaints_; }

  /// Ends its input, and ends the process unless it exits within `wait_hooks` seconds. Returns
  /// whether it exited by itself, with 0.
  bool close(double wait_hooks);

 private:
  void take_line(std::string_view line);
  bool send_more();
  [[noreturn]] void throw_ended();
  bool await_exit(Instant deadline);

  protocol::Access access_;
  std::string marker_;
  Fd input_;
  Fd output_;
  Fd errors_;
  pid_t pid_ = 0;
  int exit_code_ = -1;
  protocol::Channel channel_{-1, -1};
  Instant give_up_at_ = kNever;
  std::string unsent_;
  /// While it is being sent.
  Fd program_;
  std::string heard_;
  std::size_t noise_ = 0;
  std::string complaints_;
  /// The host's kernel, processor and C library.
  Strings system_;
  std::string node_;
  bool sent_ = false;
  bool ready_ = false;
};

/// The remote agent's first words, after which it is silent until it has its mission.
[[nodiscard]] std::string greeting(std::string_view marker);

}  // namespace heddle::hosts
