#pragma once

#include <string>
#include <string_view>

#include "job/actions/common/builtin.h"
#include "storage/file_io.h"
#include "support/os/glob.h"

// What the cache and artifact actions all need of their step.
namespace heddle::actions {

/// Throws `Error` if it is empty.
[[nodiscard]] std::string required_input(const Invocation& step, std::string_view name);
/// One of the space-separated `choices`, or `Error`.
[[nodiscard]] std::string chosen_input(const Invocation& step, std::string_view name,
                                       std::string_view choices, std::string_view fallback);

/// As `getBooleanInput` of `@actions/core`, which throws for anything but true and false.
[[nodiscard]] bool strict_flag(const Invocation& step, std::string_view name,
                               bool fallback = false);

/// With the step's workspace and home folder.
[[nodiscard]] Glob glob_of(const Invocation& step, Strings patterns);
/// Checks whether the step has been stopped.
[[nodiscard]] storage::Pulse pulse_of(const Invocation& step);

/// Shows how far a transfer has come.
class Meter {
 public:
  /// A `total` of 0 is not known.
  Meter(const Invocation& step, std::string_view what, std::size_t total)
      : job_(step.job), what_(what), total_(total) {}

  void add(std::size_t bytes) { job_.show_progress(what_, done_ += bytes, total_); }
  /// Counts what passes on to `sink`.
  [[nodiscard]] storage::Sink before(storage::Sink sink);

 private:
  JobAccess& job_;
  std::string_view what_;
  std::size_t total_;
  std::size_t done_ = 0;
};

}  // namespace heddle::actions
