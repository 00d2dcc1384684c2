#include "output/terminal/queued_output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "output/terminal/spool.h"
#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/os/fd.h"
#include "support/os/process.h"

namespace heddle::output {
namespace {

/// A reader that has taken nothing for this long has paused.
constexpr double kPausedAfterSeconds = 1;
constexpr std::size_t kLargestWrite = std::size_t{64} * 1024;
constexpr std::chrono::milliseconds kPollInterval(100);

std::atomic<QueuedOutput*>& current_output() {
  static std::atomic<QueuedOutput*> output = nullptr;
  return output;
}

/// Ctrl-Z stays pending in a process that blocks it, until the kernel discards it on SIGCONT.
bool is_suspended() {
  sigset_t pending;
  return ::sigpending(&pending) == 0 && sigismember(&pending, SIGTSTP) == 1;
}

}  // namespace

/// Writes to one descriptor from a thread of its own, so that no other thread waits for the reader.
/// Any thread may call the methods.
class OutputQueue : public std::enable_shared_from_this<OutputQueue> {
 public:
  explicit OutputQueue(int fd) : fd_(fd) {}

  /// Returns null for a file, which never pauses.
  static std::shared_ptr<OutputQueue> for_descriptor(int fd) {
    return is_pipe_or_socket(fd) || ::isatty(fd) == 1 ? std::make_shared<OutputQueue>(fd) : nullptr;
  }

  /// Waits only if the reader is behind and the disk is full too, and then drops `bytes` once
  /// `give_up` returns true. Returns the `errno` of a write that has failed, or 0.
  int write(std::string_view bytes, const std::function<bool()>& give_up) {
    std::unique_lock lock(mutex_);
    if (bytes.empty()) return failure_;
    if (!has_thread_) {
      const SignalsBlocked blocked;
      std::thread([self = shared_from_this()] { self->keep_writing(); }).detach();
      has_thread_ = true;
    }
    while (failure_ == 0 && !spool_.push(bytes)) {
      if (give_up()) return ENOSPC;
      changed_.wait_for(lock, kPollInterval);
    }
    changed_.notify_all();
    return failure_;
  }

  /// Returns whether something is unwritten, for now or for good.
  bool is_behind() {
    const std::scoped_lock lock(mutex_);
    return failure_ != 0 || is_writing_ || !spool_.empty();
  }

  /// Waits until all is written, or writing has failed. Returns false if `give_up` returns true
  /// first. `last_progress` is when the reader last took something, or else when this wait began.
  bool drain(const std::function<bool(Instant last_progress)>& give_up) {
    const Instant start = now();
    std::unique_lock lock(mutex_);
    const auto is_done = [&] { return failure_ != 0 || (spool_.empty() && !is_writing_); };
    while (!changed_.wait_for(lock, kPollInterval, is_done)) {
      if (give_up(std::max(start, last_progress_.load()))) return false;
    }
    return true;
  }

  /// Drops what has not been written. The thread is left behind if it is stuck in a write.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

 private:
  /// Returns the `errno` of a failure, or 0.
  int send(std::string_view bytes) {
    for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), kLargestWrite))) {
      while (is_suspended()) std::this_thread::sleep_for(kPollInterval);
      if (!write_all(fd_, bytes.substr(0, kLargestWrite))) return errno;
      last_progress_ = now();
    }
    return 0;
  }

  void keep_writing() {
    std::unique_lock lock(mutex_);
    while (failure_ == 0) {
      changed_.wait(lock, [&] { return is_closed_ || !spool_.empty(); });
      if (is_closed_) return;
      try {
        const auto bytes = spool_.pop();
        is_writing_ = true;
        lock.unlock();
        const int code = send(bytes);
        lock.lock();
        failure_ = code;
      } catch (const Error&) {
        failure_ = ENODATA;
      }
      is_writing_ = false;
      changed_.notify_all();
    }
  }

  int fd_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Spool spool_{cache_directory()};
  bool has_thread_ = false;
  bool is_writing_ = false;
  bool is_closed_ = false;
  int failure_ = 0;
  std::atomic<Instant> last_progress_ = 0;
};

bool is_pipe_or_socket(int fd) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

bool have_one_reader(int first, int second) {
  struct stat one{};
  struct stat other{};
  return ::fstat(first, &one) == 0 && ::fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

QueuedOutput::QueuedOutput(std::vector<int> interruptions)
    : interruptions_(std::move(interruptions)),
      queues_{OutputQueue::for_descriptor(STDOUT_FILENO)} {
  queues_[1] = have_one_reader(STDOUT_FILENO, STDERR_FILENO)
                   ? queues_[0]
                   : OutputQueue::for_descriptor(STDERR_FILENO);
  current_output() = this;
}

QueuedOutput::~QueuedOutput() {
  if (!was_cut_off_) catch_up();
  current_output() = nullptr;
  for (const auto& queue : queues_) {
    if (queue) queue->close();
  }
  // The signals stay blocked, so a last error message must not wait for a reader that has paused.
  if (!was_cut_off_ || !is_behind(STDERR_FILENO)) return;
  if (const Fd nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC)); nowhere)
    ::dup2(nowhere.get(), STDERR_FILENO);
}

QueuedOutput* QueuedOutput::current() {
  return current_output();
}

bool QueuedOutput::is_interrupted() const {
  return std::ranges::any_of(interruptions_, is_readable);
}

OutputQueue* QueuedOutput::queue_of(int fd) const {
  if (fd == STDOUT_FILENO) return queues_[0].get();
  return fd == STDERR_FILENO ? queues_[1].get() : nullptr;
}

bool QueuedOutput::is_behind(int fd) const {
  auto* queue = queue_of(fd);
  return queue != nullptr && queue->is_behind();
}

bool QueuedOutput::write(int fd, std::string_view bytes) {
  auto* queue = queue_of(fd);
  if (queue == nullptr) return write_all(fd, bytes);
  const int failure = queue->write(bytes, [&] { return is_interrupted(); });
  errno = failure;
  return failure == 0;
}

bool QueuedOutput::finish(bool was_signalled) {
  was_cut_off_ = !drain(was_signalled);
  return !was_cut_off_;
}

bool QueuedOutput::drain(bool ends_at_a_pause) {
  const auto give_up = [&](Instant last_progress) {
    return is_interrupted() || (ends_at_a_pause && now() > last_progress + kPausedAfterSeconds);
  };
  const bool has_output = !queues_[0] || queues_[0]->drain(give_up);
  const bool has_errors = !queues_[1] || queues_[1] == queues_[0] || queues_[1]->drain(give_up);
  return has_output && has_errors;
}

}  // namespace heddle::output
