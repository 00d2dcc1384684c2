#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/base/fields.h"
#include "support/os/environment.h"

// A person's shell inside a job: `run --pause-on-failure` and `heddle shell`.
namespace heddle::protocol {

/// What a step that failed the job had, beyond what every step of the job has. In values, a secret
/// stands as `${{ secrets.NAME }}`.
struct StepSurroundings {
  static constexpr std::string_view kType = "step-surroundings";
  StringMap env;
  /// The folders from `GITHUB_PATH`, with colons between them.
  std::string path;
  std::string directory;

  static void fields(auto& self, auto&& field) {
    field("env", self.env);
    field("path", self.path);
    field("directory", self.directory);
  }
};

struct ShellSpec {
  /// How long a shell may go without input; 0 for a job that opens none.
  double idle_seconds = 0;
  /// If set, the job runs no step: it opens a shell with these, in the workspace that was kept.
  std::optional<StepSurroundings> revisit;

  HEDDLE_FIELDS(idle_seconds, revisit)
};

/// The job waits for a `Terminal`, and its timeout stands still.
struct JobPaused {
  static constexpr std::string_view kType = "job-paused";
  std::string step;
  double idle_seconds = 0;

  static void fields(auto& self, auto&& field) {
    field("step", self.step);
    field("idle_seconds", self.idle_seconds);
  }
};

struct JobUnpaused {
  static constexpr std::string_view kType = "job-unpaused";
  /// "retry", "skip", "abort" or "deadline".
  std::string choice;
  /// The shell's exit code.
  int exit_code = 0;

  static void fields(auto& self, auto&& field) {
    field("choice", self.choice);
    field("exit_code", self.exit_code);
  }
};

/// The user's input for a paused job. The first such message opens the job's shell.
struct Terminal {
  /// The size is 0 if the user's input is no terminal.
  int rows = 0;
  int columns = 0;
  /// The value of `TERM`.
  std::string kind;
  std::string keys;
  /// No more keys will come.
  bool closed = false;

  HEDDLE_MESSAGE("terminal", rows, columns, kind, keys, closed)
};

}  // namespace heddle::protocol
