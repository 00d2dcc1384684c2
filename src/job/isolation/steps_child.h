#pragma once

#include "job/isolation/interface/isolation.h"
#include "support/os/process.h"

namespace heddle::isolation {

/// A `heddle steps` that is a child of this process, with its sockets as standard input and output.
class StepsChild {
 public:
  StepsChild() = default;
  StepsChild(const StepsChild&) = delete;
  StepsChild& operator=(const StepsChild&) = delete;
  /// Waits until the child is gone, which for a sandbox takes some milliseconds after its result.
  ~StepsChild();

  [[nodiscard]] bool is_started() const { return pid_ != 0; }
  void start(Command command, const std::string& job_token);
  /// Moves the sockets to the caller.
  [[nodiscard]] StartedSteps hand_over(protocol::StepEnvironment environment);
  /// Returns what the child has written to its standard error.
  [[nodiscard]] std::string errors() const { return errors_.content(); }
  /// Returns `message` with the child's errors added.
  [[nodiscard]] std::string with_errors(const std::string& message) const;
  /// See `Isolation::stop`.
  bool stop(StepsEnd end);

 private:
  pid_t pid_ = 0;
  Fd channel_;
  Fd store_;
  MemoryFile errors_;
};

}  // namespace heddle::isolation
