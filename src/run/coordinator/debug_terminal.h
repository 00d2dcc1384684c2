#pragma once

#include <termios.h>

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

  DebugTerminal(Recorder& recorder, Send send) : recorder_(recorder), send_(std::move(send)) {}
  DebugTerminal(const DebugTerminal&) = delete;
  DebugTerminal& operator=(const DebugTerminal&) = delete;
  ~DebugTerminal() { restore_mode(); }

  /// `greeting` is shown when it is the job's turn.
  void queue(int job, std::string greeting);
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
  Send send_;
  /// The first is attached.
  std::deque<Turn> turns_;
  std::optional<termios> former_mode_;
  std::optional<SignalQueue> resizes_;
  bool has_ended_ = false;
  bool mid_line_ = false;
};

}  // namespace heddle::run
