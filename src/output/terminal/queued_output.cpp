#include "output/terminal/queued_output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "support/os/fd.h"

namespace heddle::output {
namespace {

/// A reader that has taken nothing for this long has paused.
constexpr double kPausedAfterSeconds = 1;

std::atomic<QueuedOutput*>& current_output() {
  static std::atomic<QueuedOutput*> output = nullptr;
  return output;
}

std::shared_ptr<OutputQueue> queue_for(int fd) {
  struct stat status{};
  const bool can_pause =
      ::fstat(fd, &status) == 0 &&
      (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || ::isatty(fd) == 1);
  return can_pause ? std::make_shared<OutputQueue>(fd) : nullptr;
}

}  // namespace

bool have_one_reader(int first, int second) {
  struct stat one{};
  struct stat other{};
  return ::fstat(first, &one) == 0 && ::fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

QueuedOutput::QueuedOutput(std::vector<int> interruptions)
    : interruptions_(std::move(interruptions)), queues_{queue_for(STDOUT_FILENO)} {
  queues_[1] =
      have_one_reader(STDOUT_FILENO, STDERR_FILENO) ? queues_[0] : queue_for(STDERR_FILENO);
  current_output() = this;
}

QueuedOutput::~QueuedOutput() {
  if (!was_cut_off_) catch_up();
  current_output() = nullptr;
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
  const auto* queue = queue_of(fd);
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
