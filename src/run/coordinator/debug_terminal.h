#pragma once

#include <termios.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "run/coordinator/recorder.h"
#include "support/os/process.h"

namespace heddle::run {

/// Gives the user's terminal to the shell of one paused job at a time.
class DebugTerminal {
 public:
  using Send = std::function<void(int job, const protocol::Terminal&)>;

  struct Options {
    enum class Purpose : std::uint8_t { pause_on_failure, revisit };

    /// How long a shell may go without input; 0 if no job may open a shell.
    double idle_seconds = 0;
    Purpose purpose = Purpose::pause_on_failure;
  };

  DebugTerminal(Recorder& recorder, Options options, Send send)
      : recorder_(recorder), options_(options), send_(std::move(send)) {}
  DebugTerminal(const DebugTerminal&) = delete;
  DebugTerminal& operator=(const DebugTerminal&) = delete;
  ~DebugTerminal() { restore_mode(); }

  /// Queues the job's shell for the terminal. Throws `Error` if no job may open a shell.
  void open(int job, const protocol::JobPaused& pause);
  void close(int job, const protocol::JobUnpaused& end);
  /// Returns how the latest shell has ended.
  [[nodiscard]] const std::optional<protocol::JobUnpaused>& last_shell() const {
    return last_shell_;
  }
  /// Does nothing for a job that is not queued.
  void leave(int job);
  /// What the job's shell has written.
  void show(int job, std::string_view bytes);

  /// Call `pass_on_input` when one of these is readable.
  [[nodiscard]] std::vector<int> descriptors() const;
  void pass_on_input();

 private:
  struct Turn {
    int job;
    std::string greeting;
  };

  void attach();
  void restore_mode();

  Recorder& recorder_;
  Options options_;
  Send send_;
  std::optional<protocol::JobUnpaused> last_shell_;
  /// The first is attached.
  std::deque<Turn> turns_;
  std::optional<termios> former_mode_;
  std::optional<SignalQueue> resizes_;
  bool has_ended_ = false;
  bool mid_line_ = false;
};

}  // namespace heddle::run
