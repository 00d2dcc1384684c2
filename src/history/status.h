#pragma once

#include <cstdint>
#include <string_view>

#include "protocol/result.h"
#include "workflow/expr/value.h"

namespace heddle::history {

/// Where a run, a job or a step stands. The functions that return a status say which values they
/// can give.
enum class Status : std::uint8_t {
  success,
  failure,
  timed_out,
  cancelled,
  skipped,
  /// No host could take the job.
  no_host,
  /// Nothing in the run failed, but some of its work did not run.
  incomplete,
  running,
  waiting,
  /// The run's coordinator died before there was a result.
  lost,
  /// The run's journal cannot be read.
  unreadable,
};

/// Returns the status as journals, JSON and text spell it, such as "timed out".
[[nodiscard]] std::string_view name_of(Status status);
/// Returns the status with that spelling, or `unreadable` for any other word.
[[nodiscard]] Status status_named(std::string_view name);
[[nodiscard]] Status to_status(protocol::Result result);

/// Returns true for `failure` and `timed_out`.
[[nodiscard]] constexpr bool has_failed(Status status) {
  return status == Status::failure || status == Status::timed_out;
}
/// Returns true for `success` and `skipped`.
[[nodiscard]] constexpr bool passed_or_skipped(Status status) {
  return status == Status::success || status == Status::skipped;
}

// These two let a status be a member of a record (protocol/codec.h).
[[nodiscard]] expr::Value encode(Status status);
void decode(const expr::Value& from, Status& into);

}  // namespace heddle::history
