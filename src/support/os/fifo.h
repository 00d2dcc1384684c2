#pragma once

#include <string>

#include "support/os/fd.h"

// Named pipes that show whether a process is alive. The owner keeps its pipe open, and the kernel
// notifies the watchers when the owner closes it or dies. Unlike inotify, that has no limit for
// each user, and wakes no other process. `folder` is a descriptor, or `AT_FDCWD`.
namespace heddle {

/// Makes the pipe in place of any earlier one. All users may watch it. The result is readable after
/// `wake_fifo_owner`, and is not open if the file system has no such pipes.
[[nodiscard]] Fd own_fifo(int folder, const std::string& name);

/// `poll` reports a hang-up on the result once the owner closes the pipe. The result is not open if
/// that has happened already, or if there is no such pipe.
[[nodiscard]] Fd watch_fifo(int folder, const std::string& name);

void wake_fifo_owner(int folder, const std::string& name);

}  // namespace heddle
