#pragma once

#include <optional>

#include "history/records.h"
#include "support/base/clock.h"
#include "support/os/process.h"

namespace heddle::run {

/// Returns INT, TERM and, unless under nohup, HUP.
[[nodiscard]] std::vector<int> cancelling_signals();

/// Turns Ctrl-C, TERM, HUP and the launcher's death into a cancel, and a second Ctrl-C or TERM into
/// a forced one. A signal may reach the launcher, this process or both, so each counts its own.
class CancelSignals {
 public:
  explicit CancelSignals(Fd from_launcher);

  [[nodiscard]] std::vector<int> descriptors() const { return {queue_.fd(), from_launcher_.get()}; }
  /// Returns the cancel that the next signal asks for, and skips signals that change nothing.
  [[nodiscard]] std::optional<history::RunCancelled> take();
  [[nodiscard]] bool got_third_signal() const { return level_ > 2; }

 private:
  struct Count {
    int signals = 0;
    Instant last_at = -kNever;
  };

  [[nodiscard]] std::optional<history::RunCancelled> count(int signal, Count& source);

  SignalQueue queue_;
  Fd from_launcher_;
  Count own_;
  Count launchers_;
  int level_ = 0;
};

}  // namespace heddle::run
