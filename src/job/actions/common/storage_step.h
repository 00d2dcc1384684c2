#pragma once

#include <string>
#include <string_view>

#include "job/actions/common/builtin.h"
#include "storage/file_io.h"
#include "storage/store.h"
#include "support/base/error.h"
#include "support/os/glob.h"

// Helpers that the cache and artifact actions share.
namespace heddle::actions {

/// Returns the input `name`. Throws `Error` if the input is empty.
[[nodiscard]] std::string required_input(const Invocation& step, std::string_view name);
/// Returns the input `name`. Throws `Error` unless it is one of the space-separated `choices`.
[[nodiscard]] std::string chosen_input(const Invocation& step, std::string_view name,
                                       std::string_view choices, std::string_view fallback);
/// Throws `Error` if one of the inputs in the space-separated `names` is neither true nor false, as
/// `getBooleanInput` of `@actions/core` does.
void check_flags(const Invocation& step, std::string_view names);

/// Returns a glob whose patterns start at the step's workspace and home folder.
[[nodiscard]] Glob glob_of(const Invocation& step, Strings patterns);
/// Returns a callback that throws if the step has been stopped.
[[nodiscard]] storage::Pulse pulse_of(const Invocation& step);

/// Shows a transfer's progress in the live view.
class Meter {
 public:
  /// A `total` of 0 means that the size is unknown.
  Meter(const Invocation& step, std::string_view what, std::size_t total)
      : job_(step.job), what_(what), total_(total) {}

  void add(std::size_t bytes) { job_.show_progress(what_, done_ += bytes, total_); }
  /// Returns a sink that counts the bytes and passes them on to `sink`.
  [[nodiscard]] storage::Sink before(storage::Sink sink);

 private:
  JobAccess& job_;
  std::string_view what_;
  std::size_t total_;
  std::size_t done_ = 0;
};

/// An upload whose disk space is freed at once if the step fails or is stopped.
class PendingUpload {
 public:
  explicit PendingUpload(storage::Store& store) : store_(store), upload_(store.begin_upload()) {}
  PendingUpload(const PendingUpload&) = delete;
  PendingUpload& operator=(const PendingUpload&) = delete;
  ~PendingUpload() {
    try {
      store_.discard(upload_.id);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the store removes it later
    }
  }

  [[nodiscard]] int id() const { return upload_.id; }
  /// Returns the upload's file, which stays readable after the upload has been saved.
  [[nodiscard]] int file() const { return upload_.file.get(); }

 private:
  storage::Store& store_;
  storage::Upload upload_;
};

}  // namespace heddle::actions
