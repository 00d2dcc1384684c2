#pragma once

#include <string>

#include "history/past_runs.h"
#include "run/sources/repository.h"

namespace heddle::run {

/// What a command line says about which run it means.
struct RunChoice {
  /// The value of `-C`.
  std::string directory;
  /// The run's number, or empty for the latest run.
  std::string run;
};

/// Returns the folder of the repository's runs, in the state folder.
[[nodiscard]] std::string runs_folder(const sources::Repository& repository);

/// Changes to `directory`, and returns the runs of the repository there. Throws `InvalidInput`.
[[nodiscard]] history::PastRuns past_runs_in(const std::string& directory);

/// Makes `heddle logs test` mean the job `test` of the latest run.
void take_job_for_run(RunChoice& choice, std::string& job);

}  // namespace heddle::run
