#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heddle {

/// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    other.close();
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd() { close(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close() noexcept;

 private:
  int fd_ = -1;
};

/// A pipe whose ends both close on exec.
struct Pipe {
  Fd reader;
  Fd writer;

  [[nodiscard]] static Pipe open();
};

/// Writes everything, waiting if it must. On failure returns false and leaves `errno` set.
[[nodiscard]] bool write_all(int fd, std::string_view bytes);

/// Reads once. The view lasts until the thread's next call, and is empty at the end or on failure.
[[nodiscard]] std::string_view read_some(int fd);

/// Returns the content of an open file from its first byte. A read error ends the content.
[[nodiscard]] std::string read_from_start(int fd);

/// Returns whether `read_some` would return at once.
[[nodiscard]] bool is_readable(int fd);

/// Waits until one of `fds` is readable or `timeout_ms` has passed. Negative `fds` are ignored.
void wait_for_input(const std::vector<int>& fds, int timeout_ms);
void make_nonblocking(int fd);

/// Points closed standard descriptors at /dev/null, so that no file is opened in their place.
void reserve_standard_descriptors();

}  // namespace heddle
