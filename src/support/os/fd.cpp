#include "support/os/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>

#include "support/base/error.h"

namespace heddle {
namespace {

bool wait_until_ready(int fd, short events, int timeout_ms) {
  pollfd entry{fd, events, 0};
  return ::poll(&entry, 1, timeout_ms) > 0;
}

}  // namespace

void Fd::close() noexcept {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

Pipe Pipe::open() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = ::write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      wait_until_ready(fd, POLLOUT, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::string_view read_some(int fd) {
  using Buffer = std::array<char, std::size_t{256} * 1024>;
  // The buffer is uninitialized, so that only the pages that reads reach are ever touched.
  thread_local const auto storage = std::make_unique_for_overwrite<Buffer>();
  Buffer& buffer = *storage;
  while (true) {
    const auto count = ::read(fd, buffer.data(), buffer.size());
    if (count >= 0) {
      errno = 0;
      return {buffer.data(), static_cast<std::size_t>(count)};
    }
    if (errno == EAGAIN) {
      wait_until_ready(fd, POLLIN, -1);
    } else if (errno != EINTR) {
      return {};
    }
  }
}

std::string read_from_start(int fd) {
  ::lseek(fd, 0, SEEK_SET);
  std::string bytes;
  for (auto chunk = read_some(fd); !chunk.empty(); chunk = read_some(fd)) bytes += chunk;
  return bytes;
}

bool is_readable(int fd) {
  return wait_until_ready(fd, POLLIN, 0);
}

void wait_for_input(const std::vector<int>& fds, int timeout_ms) {
  std::vector<pollfd> entries;
  entries.reserve(fds.size());
  for (const int fd : fds) entries.push_back({fd, POLLIN, 0});
  ::poll(entries.data(), entries.size(), timeout_ms);
}

void make_nonblocking(int fd) {
  ::fcntl(fd, F_SETFL, ::fcntl(fd, F_GETFL) | O_NONBLOCK);
}

void reserve_standard_descriptors() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) < 0) return;
  }
}

}  // namespace heddle
