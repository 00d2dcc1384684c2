#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <vector>

namespace heddle::output {

class OutputQueue;

/// While this object lives, `print`, `print_error` and `write_output` never wait for a reader, such
/// as `less` or a terminal after Ctrl-S. A process has one at most, and makes it after any `fork`.
class QueuedOutput {
 public:
  /// Each of `interruptions` is readable when a signal asks the process to end.
  explicit QueuedOutput(std::vector<int> interruptions);
  QueuedOutput(const QueuedOutput&) = delete;
  QueuedOutput& operator=(const QueuedOutput&) = delete;
  /// Waits for the readers unless they have paused, or `finish` has given up on them.
  ~QueuedOutput();

  /// Returns null if the process has no `QueuedOutput`.
  [[nodiscard]] static QueuedOutput* current();

  /// Works like `write_all`, but queues standard output and standard error.
  [[nodiscard]] bool write(int fd, std::string_view bytes);
  /// Returns whether a later `write` may still report that an earlier one has failed.
  [[nodiscard]] bool is_behind(int fd) const;

  /// Waits until the readers have everything, or until an interruption. If the process
  /// `was_signalled` before, a paused reader ends the wait too. Returns false if output is left
  /// unwritten.
  bool finish(bool was_signalled);
  /// Waits for the readers, unless they have paused.
  void catch_up() { static_cast<void>(drain(true)); }

 private:
  /// Returns null if `fd` is written directly.
  [[nodiscard]] OutputQueue* queue_of(int fd) const;
  [[nodiscard]] bool is_interrupted() const;
  [[nodiscard]] bool drain(bool ends_at_a_pause);

  std::vector<int> interruptions_;
  /// The queues of standard output and standard error. If both have one reader, they share a queue,
  /// which keeps their order. A file has no queue.
  std::array<std::shared_ptr<OutputQueue>, 2> queues_;
  bool was_cut_off_ = false;
};

[[nodiscard]] bool is_pipe_or_socket(int fd);
/// Returns whether both descriptors lead to the same file, pipe or terminal.
[[nodiscard]] bool have_one_reader(int first, int second);

}  // namespace heddle::output
