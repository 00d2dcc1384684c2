#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "output/terminal/output_queue.h"

namespace heddle::output {

/// While this lives, `print` and its relatives never wait for a reader, such as `less` or a
/// terminal after Ctrl-S. A process has one at most, and makes it after any `fork`.
class QueuedOutput {
 public:
  /// Each of `interruptions` is readable when a signal asks the process to end.
  explicit QueuedOutput(std::vector<int> interruptions);
  QueuedOutput(const QueuedOutput&) = delete;
  QueuedOutput& operator=(const QueuedOutput&) = delete;
  /// Without `finish`, it gives the readers a moment.
  ~QueuedOutput();

  /// Null if there is none.
  [[nodiscard]] static QueuedOutput* current();

  /// As `write_all`, for standard output and standard error.
  [[nodiscard]] bool write(int fd, std::string_view bytes);
  /// Whether a later `write` may still report that an earlier one has failed.
  [[nodiscard]] bool is_behind(int fd) const;

  /// Waits until the readers have everything, or until an interruption. If the process
  /// `was_signalled` before, it also ends when a reader pauses. False if output is left unwritten.
  bool finish(bool was_signalled);
  /// Waits for the readers, unless they have paused.
  void catch_up() { static_cast<void>(drain(true)); }

 private:
  /// Null if `fd` is written directly.
  [[nodiscard]] OutputQueue* queue_of(int fd) const;
  [[nodiscard]] bool is_interrupted() const;
  [[nodiscard]] bool drain(bool ends_at_a_pause);

  std::vector<int> interruptions_;
  /// For standard output and standard error. They are one queue if they have one reader, which
  /// keeps their order, and null for a file, which never pauses.
  std::array<std::shared_ptr<OutputQueue>, 2> queues_;
  bool was_cut_off_ = false;
};

/// Whether both descriptors lead to the same file, pipe or terminal.
[[nodiscard]] bool have_one_reader(int first, int second);

}  // namespace heddle::output
