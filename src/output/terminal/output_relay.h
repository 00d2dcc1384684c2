#pragma once

#include <array>
#include <vector>

#include "support/os/process.h"

namespace heddle::output {

/// Stands between a command and the pipes or sockets that this process has for its output, so that
/// with a `QueuedOutput` the command never waits for their readers. Terminals and files are
/// given to the command as they are.
class OutputRelay {
 public:
  OutputRelay();

  /// Returns the command's descriptors. Call `close_commands_ends` once the command has started.
  [[nodiscard]] Stdio stdio() const;
  void close_commands_ends();

  /// Returns descriptors that are readable when there is something to `pass_on`.
  [[nodiscard]] std::vector<int> descriptors() const;
  /// Passes on what the pipes hold now, and does not wait for more.
  void pass_on();

 private:
  /// The pipes for standard output and standard error. If both have one reader, both use the first.
  std::array<Pipe, 2> pipes_;
  bool have_one_reader_;
};

}  // namespace heddle::output
