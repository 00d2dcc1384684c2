#include "run/setup/run_choice.h"

#include <utility>

#include "run/setup/flag_values.h"
#include "support/os/files.h"

namespace heddle::run {

std::string runs_folder(const sources::Repository& repository) {
  return cat(state_directory(), "/runs/", repository.key());
}

history::PastRuns past_runs_in(const std::string& directory) {
  enter_directory(directory);
  const sources::Repository repository{.root = sources::find_project_root(current_directory())};
  return {repository.root, runs_folder(repository)};
}

void take_job_for_run(RunChoice& choice, std::string& job) {
  if (job.empty() && !all_digits(choice.run)) job = std::exchange(choice.run, "");
}

}  // namespace heddle::run
