#pragma once

#include <string>

#include "support/os/fd.h"

// A named pipe as a sign of life. Its owner keeps it open, and the kernel tells those who watch it
// when the owner closes it or dies. Unlike inotify, that has no limit for each user, and wakes
// nobody else. `folder` is a descriptor, or `AT_FDCWD`.
namespace heddle {

/// Makes the pipe in place of any earlier one. All users may watch it. The result is readable after
/// `wake_fifo_owner`, and is not open if the file system has no such pipes.
[[nodiscard]] Fd own_fifo(int folder, const std::string& name);

/// `poll` reports a hang-up on the result once the owner has let go. It is not open if that has
/// happened already, or if there is no such pipe.
[[nodiscard]] Fd watch_fifo(int folder, const std::string& name);

void wake_fifo_owner(int folder, const std::string& name);

}  // namespace heddle
