#pragma once

#include <optional>

#include "base/clock.h"
#include "base/process.h"
#include "store/records.h"

namespace heddle::run {

/// INT, TERM and, unless under nohup, HUP.
[[nodiscard]] std::vector<int> cancelling_signals();

/// Turns Ctrl-C, TERM and HUP into a cancel, and a second Ctrl-C or TERM into a forced one.
class CancelSignals {
 public:
  CancelSignals();

  [[nodiscard]] int fd() const { return queue_.fd(); }
  /// The next signal that changes anything.
  [[nodiscard]] std::optional<store::RunCancelled> take();

 private:
  SignalQueue queue_;
  Instant first_at_ = kNever;
  bool forced_ = false;
};

}  // namespace heddle::run
