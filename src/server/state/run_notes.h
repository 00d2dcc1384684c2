#pragma once

#include <optional>
#include <string>

#include "server/state/task.h"

// What the server keeps in a run's folder beside the journal, so that it lasts as long as the run.
// Any thread may call these functions. Those that write throw `Error`.
namespace heddle::server {

/// What is known of a run before it begins, and is not in its journal.
struct RunNotes {
  /// As `Outcome::invalid`.
  StringMap invalid;
  /// Those of a dispatch.
  StringMap inputs;
  /// As `Outcome::action`, for a rerun.
  std::string action;

  static void fields(auto& self, auto&& field) {
    field("invalid", self.invalid);
    field("inputs", self.inputs);
    field("action", self.action);
  }
};

/// The attempt that follows a run, because a restart resumed the run or someone reran it.
struct Successor {
  std::string task;
  /// 0 while that task is queued.
  int run = 0;

  static void fields(auto& self, auto&& field) {
    field("task", self.task);
    field("run", self.run);
  }
};

void write_run_notes(const std::string& run_folder, const RunNotes& notes);
[[nodiscard]] RunNotes read_run_notes(const std::string& run_folder);
/// Does nothing if the run's folder has been removed.
void write_successor(const std::string& run_folder, const Successor& successor);
/// Gives a successor to each run that was rerun or resumed before successors were stored.
void add_missing_successors(const std::string& runs_folder);

/// Returns nothing if the run has no successor, or if the successor has ended without a run.
[[nodiscard]] std::optional<Successor> successor_of_run(const std::string& run_folder);
/// The first error of each workflow that the run's event could not run, by the workflow's file.
[[nodiscard]] StringMap invalid_workflows_of_run(const std::string& run_folder);
/// The inputs that a dispatch was given, with the workflow's defaults for the others.
[[nodiscard]] StringMap inputs_of_run(const std::string& run_folder);

}  // namespace heddle::server
