#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "protocol/lease_events.h"
#include "protocol/result.h"
#include "protocol/results.h"
#include "protocol/shell.h"
#include "workflow/expr/value.h"

// What a worker reports about its job. All text is already masked. The journal stores these as
// they are, so their members' names are part of its format.

namespace heddle::protocol {

/// Steps do not overlap: the log bytes and events up to the next `StepFinished` are this step's.
/// The steps inside a composite action are part of the step that uses it.
struct StepStarted {
  static constexpr std::string_view kType = "step-started";
  std::string name;
  std::string id;
  std::string file;
  int line = 0;
  /// False if its condition rules it out.
  bool runs = true;
  /// An action's pre or post script, which has the id of the step that uses the action.
  bool is_hook = false;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("id", self.id);
    field("file", self.file);
    field("line", self.line);
    field("runs", self.runs);
    field("is_hook", self.is_hook);
  }
};

struct StepFinished {
  static constexpr std::string_view kType = "step-finished";
  /// Before and after `continue-on-error`.
  Result outcome = Result::success;
  Result conclusion = Result::success;
  double seconds = 0;
  /// Why it did not succeed.
  std::string message;
  /// The size of the log when it failed, or 0. A composite action's clean-up comes after that.
  std::size_t failed_at = 0;

  static void fields(auto& self, auto&& field) {
    field("outcome", self.outcome);
    field("conclusion", self.conclusion);
    field("seconds", self.seconds);
    field("message", self.message);
    field("failed_at", self.failed_at);
  }
};

/// A step that would have run, had the user not asked to skip it.
struct StepLeftOut {
  static constexpr std::string_view kType = "step-left-out";
  std::string name;
  std::string file;
  int line = 0;
  /// The name that the user gave.
  std::string matched;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("file", self.file);
    field("line", self.line);
    field("matched", self.matched);
  }
};

/// From `::error`, `::warning` or `::notice`, or from the worker itself.
struct Annotation {
  static constexpr std::string_view kType = "annotation";
  std::string level;
  std::string message;
  std::string title;
  std::string file;
  int line = 0;
  int column = 0;

  static void fields(auto& self, auto&& field) {
    field("level", self.level);
    field("message", self.message);
    field("title", self.title);
    field("file", self.file);
    field("line", self.line);
    field("column", self.column);
  }
};

struct StepSummary {
  static constexpr std::string_view kType = "step-summary";
  std::string markdown;

  static void fields(auto& self, auto&& field) { field("markdown", self.markdown); }
};

/// A worker's last message. None of the job's processes is left when it is sent.
struct JobFinished {
  static constexpr std::string_view kType = "job-finished";
  Result result = Result::failure;
  bool timed_out = false;
  /// An object of strings.
  expr::Value outputs;
  /// What went wrong outside any step.
  std::string message;
  /// Set if the workspace is kept.
  std::string workspace;
  /// The GPUs that it could use were quarantined before its turn came.
  bool no_host = false;

  static void fields(auto& self, auto&& field) {
    field("result", self.result);
    field("timed_out", self.timed_out);
    field("outputs", self.outputs);
    field("message", self.message);
    field("workspace", self.workspace);
    field("no_host", self.no_host);
  }
};

using JobEvent =
    std::variant<StepStarted, StepFinished, StepLeftOut, Annotation, StepSummary, JobWaiting,
                 JobWaited, GpusLeased, GpuUsage, GpusReleased, GpuQuarantined, Results,
                 StepSurroundings, JobPaused, JobUnpaused, JobFinished>;

/// What a `progress` frame holds. It is for the live view, and not for the journal.
struct Progress {
  /// "uploading", "restoring the cache"; empty once that has ended.
  std::string what;
  /// In bytes. A `total` of 0 is not known.
  std::size_t done = 0;
  std::size_t total = 0;

  static void fields(auto& self, auto&& field) {
    field("what", self.what);
    field("done", self.done);
    field("total", self.total);
  }
};

}  // namespace heddle::protocol
