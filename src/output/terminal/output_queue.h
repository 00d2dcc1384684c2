#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "support/base/clock.h"

namespace heddle::output {

/// Writes to one descriptor from a thread of its own, so that nobody else waits for its reader.
/// Any thread may call these methods.
class OutputQueue {
 public:
  explicit OutputQueue(int fd);
  OutputQueue(const OutputQueue&) = delete;
  OutputQueue& operator=(const OutputQueue&) = delete;
  /// Drops what has not been written. The thread is left behind if it is stuck in a write.
  ~OutputQueue();

  /// Waits only if the reader is behind and the disk is full too, and then drops `bytes` once
  /// `give_up` says so. Returns the `errno` of the write that has failed, or 0.
  int write(std::string_view bytes, const std::function<bool()>& give_up);

  /// Whether something is unwritten, for now or for good.
  [[nodiscard]] bool is_behind() const;

  /// Waits until all is written, or writing has failed. False if `give_up` said so first; it is
  /// told when the reader last took something, or else when this wait began.
  bool drain(const std::function<bool(Instant last_progress)>& give_up);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace heddle::output
