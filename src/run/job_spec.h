#pragma once

#include <string>

#include "plan/commands.h"
#include "run/project.h"

namespace heddle::run {

/// Completes the specs of one run's jobs with what the scheduler does not know.
struct SpecMaker {
  const Project& project;
  protocol::Sources sources;
  std::string run_folder;

  struct Made {
    protocol::JobSpec spec;
    /// For the user, before the job starts.
    Strings notices;
  };

  /// Throws `Error`.
  [[nodiscard]] Made operator()(const plan::AddJob& job, protocol::JobProgram program) const;
};

}  // namespace heddle::run
