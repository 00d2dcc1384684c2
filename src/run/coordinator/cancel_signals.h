#pragma once

#include <optional>

#include "history/records.h"
#include "support/base/clock.h"
#include "support/os/process.h"

namespace heddle::run {

/// INT, TERM and, unless under nohup, HUP.
[[nodiscard]] std::vector<int> cancelling_signals();

/// Turns Ctrl-C, TERM, HUP and the front's death into a cancel, and a second Ctrl-C or TERM into a
/// forced one. A signal may reach the front, this process or both, so each counts its own.
class CancelSignals {
 public:
  explicit CancelSignals(Fd from_front);

  [[nodiscard]] std::vector<int> descriptors() const { return {queue_.fd(), from_front_.get()}; }
  /// The next signal that changes anything.
  [[nodiscard]] std::optional<store::RunCancelled> take();
  /// A third has come.
  [[nodiscard]] bool is_impatient() const { return level_ > 2; }

 private:
  struct Count {
    int signals = 0;
    Instant last_at = -kNever;
  };

  [[nodiscard]] std::optional<store::RunCancelled> count(int signal, Count& source);

  SignalQueue queue_;
  Fd from_front_;
  Count own_;
  Count fronts_;
  int level_ = 0;
};

}  // namespace heddle::run
