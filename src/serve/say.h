#pragma once

#include <poll.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/text.h"

namespace heddle::serve {

/// One line of the server's log, from any thread. It is dropped rather than wait for a reader.
inline void say(std::string_view line) {
  constexpr std::size_t kAtomicWrite = 4000;
  if (pollfd out{STDOUT_FILENO, POLLOUT, 0}; ::poll(&out, 1, 0) == 1)
    static_cast<void>(write_all(STDOUT_FILENO, printable(line).substr(0, kAtomicWrite) + '\n'));
}

}  // namespace heddle::serve
