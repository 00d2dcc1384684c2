#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "protocol/channel.h"
#include "support/os/process.h"

namespace heddle::run {

/// The processes that work for a coordinator. Each is this same program, with a socket, and in a
/// session of its own so that the terminal's Ctrl-C does not reach it.
class ChildProcesses {
 public:
  using Id = std::size_t;

  /// The `how` of one that ended in good order.
  static constexpr std::string_view kEndedWell = "exit code 0";

  struct Listener {
    /// Gets each frame after the hello. If it throws `Error`, the process is killed.
    std::function<void(const protocol::Frame&)> hear;
    /// The last call. `how` is its exit code, or why it was killed.
    std::function<void(const std::string& how)> ended;
  };

  ChildProcesses();

  /// Starts `heddle ROLE`, and sends it `orders` as `job` frames. Throws `Error`.
  Id spawn_child(const std::string& role, const StringMap& environment, const Strings& orders,
                 Listener listener);
  /// Starts the process for a `spawn_child` with these arguments now, so that it loads while the
  /// caller works. `drop_spare` ends it if none came, and must be called before `wait`.
  void start_spare(const std::string& role, const StringMap& environment);
  void drop_spare();
  /// What the next `spawn_child` will return.
  [[nodiscard]] Id next_id() const { return spawned_ + 1; }
  /// These do nothing to one that has ended. `close_input` ends its input.
  void tell(Id id, protocol::FrameType type, std::string_view payload = {});
  void close_input(Id id);
  void kill(Id id);
  /// Lets it go on by itself, unheard. False if it has ended.
  bool release(Id id) {
    return std::erase_if(members_, [&](const Member& member) { return member.id == id; }) > 0;
  }

  [[nodiscard]] bool empty() const { return members_.empty(); }
  /// Waits until one has something to say, one of `others` is readable or the deadline comes, and
  /// calls the listeners.
  void wait(const std::vector<int>& others, Instant deadline);
  /// Ends the processes that this one has adopted from one that died.
  void end_orphans() const;

 private:
  struct NewChild {
    std::string role;
    StringMap environment;
    pid_t pid = 0;
    Fd socket;
  };

  struct Member {
    Id id = 0;
    pid_t pid = 0;
    Fd socket;
    protocol::Channel channel;
    Listener listener;
    bool greeted = false;
    /// Why it was killed.
    std::string fault;
    /// Once it has been reaped, after which its pid may be another's.
    std::optional<int> exit_code;
  };

  [[nodiscard]] NewChild child(const std::string& role, const StringMap& environment);
  [[nodiscard]] Member* find(Id id);
  void reap();
  /// False once it has ended.
  bool read_from(Member& member);

  SignalQueue exits_;
  std::list<Member> members_;
  NewChild spare_;
  Id spawned_ = 0;
};

}  // namespace heddle::run
