#include "output/terminal/output_queue.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "output/terminal/spool.h"
#include "support/base/error.h"
#include "support/os/process.h"

namespace heddle::output {
namespace {

constexpr std::size_t kLargestWrite = std::size_t{64} * 1024;
constexpr std::chrono::milliseconds kBetweenQuestions(100);

/// Ctrl-Z stays pending in a process that blocks it, until the kernel discards it on SIGCONT.
bool is_suspended() {
  sigset_t pending;
  return ::sigpending(&pending) == 0 && sigismember(&pending, SIGTSTP) == 1;
}

}  // namespace

struct OutputQueue::State {
  int fd;
  std::mutex mutex;
  std::condition_variable changed;
  Spool spool{cache_directory()};
  bool has_thread = false;
  bool is_writing = false;
  bool is_closed = false;
  int failure = 0;
  std::atomic<Instant> last_progress = 0;

  /// Returns the `errno` of a failure, or 0.
  int send(std::string_view bytes) {
    for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), kLargestWrite))) {
      while (is_suspended()) std::this_thread::sleep_for(kBetweenQuestions);
      if (!write_all(fd, bytes.substr(0, kLargestWrite))) return errno;
      last_progress = now();
    }
    return 0;
  }

  void keep_writing() {
    std::unique_lock lock(mutex);
    while (failure == 0) {
      changed.wait(lock, [&] { return is_closed || !spool.empty(); });
      if (is_closed) return;
      try {
        const auto bytes = spool.pop();
        is_writing = true;
        lock.unlock();
        const int code = send(bytes);
        lock.lock();
        failure = code;
      } catch (const Error&) {
        failure = ENODATA;
      }
      is_writing = false;
      changed.notify_all();
    }
  }
};

OutputQueue::OutputQueue(int fd) : state_(std::make_shared<State>(fd)) {}

OutputQueue::~OutputQueue() {
  const std::scoped_lock lock(state_->mutex);
  state_->is_closed = true;
  state_->changed.notify_all();
}

int OutputQueue::write(std::string_view bytes, const std::function<bool()>& give_up) {
  auto& state = *state_;
  std::unique_lock lock(state.mutex);
  if (bytes.empty()) return state.failure;
  if (!state.has_thread) {
    const SignalsBlocked blocked;
    std::thread([shared = state_] { shared->keep_writing(); }).detach();
    state.has_thread = true;
  }
  while (state.failure == 0 && !state.spool.push(bytes)) {
    if (give_up()) return ENOSPC;
    state.changed.wait_for(lock, kBetweenQuestions);
  }
  state.changed.notify_all();
  return state.failure;
}

bool OutputQueue::is_behind() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->failure != 0 || state_->is_writing || !state_->spool.empty();
}

bool OutputQueue::drain(const std::function<bool(Instant)>& give_up) {
  auto& state = *state_;
  const Instant start = now();
  std::unique_lock lock(state.mutex);
  const auto is_done = [&] {
    return state.failure != 0 || (state.spool.empty() && !state.is_writing);
  };
  while (!state.changed.wait_for(lock, kBetweenQuestions, is_done)) {
    if (give_up(std::max(start, state.last_progress.load()))) return false;
  }
  return true;
}

}  // namespace heddle::output
