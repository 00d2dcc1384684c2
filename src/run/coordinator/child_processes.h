#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "protocol/channel.h"
#include "support/base/text.h"
#include "support/os/process.h"

namespace heddle::run {

/// How a child process has ended.
struct ChildExit {
  int code = 0;
  /// Why the coordinator killed the child; empty if it did not.
  std::string fault;

  [[nodiscard]] bool is_clean() const { return code == 0 && fault.empty(); }
  [[nodiscard]] std::string describe() const {
    return fault.empty() ? cat("exit code ", code) : fault;
  }
};

/// The processes that work for a coordinator. Each is this same program, with a socket, and in a
/// session of its own so that the terminal's Ctrl-C does not reach it.
class ChildProcesses {
 public:
  using Id = std::size_t;

  struct Listener {
    /// Gets each frame after the hello. If it throws `Error`, the child is killed.
    std::function<void(const protocol::Frame&)> on_frame;
    /// This is the last call for a child.
    std::function<void(const ChildExit&)> on_exit;
  };

  ChildProcesses();

  /// Starts `heddle ROLE`, which then waits for the message that says what to do. Throws `Error`.
  Id spawn_child(const std::string& role, const StringMap& environment, Listener listener);
  /// Starts the process for a `spawn_child` with these arguments now, so that it loads while the
  /// caller works. `drop_spare` ends it if none came, and must be called before `wait`.
  void start_spare(const std::string& role, const StringMap& environment);
  void drop_spare();
  /// What the next `spawn_child` will return.
  [[nodiscard]] Id next_id() const { return spawned_ + 1; }
  /// `send`, `close_input` and `kill` do nothing to a child that has ended.
  void send(Id id, const auto& message) {
    if (auto* child = find(id)) child->channel.send_now(message);
  }
  void close_input(Id id);
  void kill(Id id);
  /// Lets a child go on by itself, without its listener. Returns false if the child has ended.
  bool release(Id id) {
    return std::erase_if(children_, [&](const Child& child) { return child.id == id; }) > 0;
  }

  [[nodiscard]] bool empty() const { return children_.empty(); }
  /// Waits until a child sends something, one of `others` is readable or the deadline comes, and
  /// calls the listeners.
  void wait(const std::vector<int>& others, Instant deadline);
  /// Ends the processes that this one has adopted from one that died.
  void end_orphans() const;

 private:
  struct NewProcess {
    std::string role;
    StringMap environment;
    pid_t pid = 0;
    Fd socket;
  };

  struct Child {
    Id id = 0;
    pid_t pid = 0;
    Fd socket;
    protocol::Channel channel;
    Listener listener;
    bool greeted = false;
    /// Why the child was killed.
    std::string fault;
    /// Once it has been reaped, after which its pid may be another's.
    std::optional<int> exit_code;
  };

  [[nodiscard]] NewProcess start_process(const std::string& role, const StringMap& environment);
  [[nodiscard]] Child* find(Id id);
  void reap();
  /// Returns false once the child has ended.
  bool read_from(Child& child);

  SignalQueue exits_;
  std::list<Child> children_;
  NewProcess spare_;
  Id spawned_ = 0;
};

}  // namespace heddle::run
