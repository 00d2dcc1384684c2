#pragma once

#include <string>

#include "server/state/server_api.h"

// What the server keeps in a run's folder beside the journal, so that it lasts as long as the run.
// serve/desk.h declares the functions that read it. These throw `Error`.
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

void write_run_notes(const std::string& run_folder, const RunNotes& notes);
[[nodiscard]] RunNotes read_run_notes(const std::string& run_folder);
/// Does nothing if the run's folder has been removed.
void write_successor(const std::string& run_folder, const Successor& successor);
/// Gives a successor to each run that was rerun or resumed before successors were stored.
void add_missing_successors(const std::string& runs_folder);

}  // namespace heddle::server
