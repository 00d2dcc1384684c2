#include "support/os/fifo.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace heddle {
namespace {

/// Another user may have put anything under that name.
Fd open_fifo(int folder, const std::string& name, int access) {
  Fd fifo(::openat(folder, name.c_str(), access | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC));
  struct stat status{};
  if (!fifo || ::fstat(fifo.get(), &status) != 0 || !S_ISFIFO(status.st_mode) ||
      status.st_nlink != 1)
    return {};
  return fifo;
}

}  // namespace

Fd own_fifo(int folder, const std::string& name) {
  ::unlinkat(folder, name.c_str(), 0);
  if (::mkfifoat(folder, name.c_str(), S_IRUSR | S_IWUSR) != 0) return {};
  auto fifo = open_fifo(folder, name, O_RDWR);
  if (fifo) ::fchmod(fifo.get(), 0644);
  return fifo;
}

// The kernel reports no hang-up for a pipe that had no writer when it was opened. `tee` detects
// that as `read` would, but takes away nothing that was meant for the owner.
Fd watch_fifo(int folder, const std::string& name) {
  auto fifo = open_fifo(folder, name, O_RDONLY);
  if (!fifo) return {};
  const auto copy = Pipe::open();
  const auto count = ::tee(fifo.get(), copy.writer.get(), 1, SPLICE_F_NONBLOCK);
  return count > 0 || (count < 0 && errno == EAGAIN) ? std::move(fifo) : Fd();
}

void wake_fifo_owner(int folder, const std::string& name) {
  // A pipe that is full wakes its owner anyway, so a failed write does not matter.
  if (const auto fifo = open_fifo(folder, name, O_WRONLY))
    static_cast<void>(::write(fifo.get(), "", 1) == 1);
}

}  // namespace heddle
