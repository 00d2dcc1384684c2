#pragma once

#include <functional>

#include "protocol/job_spec.h"
#include "support/os/fd.h"

namespace heddle::run {

/// The coordinator's handle to its parent, which is the process that the user started.
struct Launcher {
  protocol::Owner process;
  /// Gives a byte for each signal that the launcher gets, and ends when the launcher does.
  Fd signals;
};

/// Calls `coordinate` in a child process, and returns its result in both processes. If the child is
/// killed, this process cleans up after it. The child's output waits for its reader in a queue.
int run_under_launcher(const std::function<int(Launcher)>& coordinate);

}  // namespace heddle::run
