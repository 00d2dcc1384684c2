#pragma once

#include <optional>
#include <string>

#include "job/log/interrupts.h"
#include "job/log/job_log.h"
#include "support/os/process_runner.h"

namespace heddle::job {

/// One shell for the person at the coordinator's terminal, on a terminal of its own or on pipes.
class ShellSession : private ProcessSupervisor {
 public:
  ShellSession(ProcessRunner& processes, Interrupts& interrupts, JobLog& log, double idle_seconds)
      : processes_(processes), interrupts_(interrupts), log_(log), idle_seconds_(idle_seconds) {}

  /// Waits for that person. The shell gets the variables and folder of `command`, and first reads
  /// the file `prelude`. Returns its exit code, or nothing if the job or the deadline has ended it.
  [[nodiscard]] std::optional<int> run(Command command, const std::string& prelude);
  [[nodiscard]] bool has_expired() const { return now() >= last_input_ + idle_seconds_; }

 private:
  std::vector<int> prepare_to_wait() override;
  [[nodiscard]] Instant deadline() const override;
  StopRequest review() override;

  void take_input();
  void pass_on_keys();
  /// Returns false if the shell has written nothing.
  bool pass_on_output();
  void resize() const;
  /// `open_terminal` and `open_pipes` return the shell's ends.
  [[nodiscard]] Pipe open_terminal();
  [[nodiscard]] Pipe open_pipes();

  ProcessRunner& processes_;
  Interrupts& interrupts_;
  JobLog& log_;
  double idle_seconds_;
  Instant last_input_ = now();
  bool has_warned_ = false;
  bool is_over_ = false;
  /// All input so far, less the keys that have been passed on.
  protocol::Terminal user_;
  Fd to_shell_;
  Fd from_shell_;
};

}  // namespace heddle::job
