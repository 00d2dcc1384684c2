#pragma once

#include <string>
#include <vector>

#include "history/run_view.h"
#include "run/sources/repository.h"

namespace heddle::run {

/// Where the repository's runs are, in the state folder.
[[nodiscard]] std::string runs_folder(const sources::Repository& repository);

/// What a command line says about which run it means.
struct RunChoice {
  /// From `-C`.
  std::string directory;
  /// A number; empty for the latest.
  std::string run;
};

/// The runs of one repository. Methods throw `InvalidInput`.
struct PastRuns {
  std::string root;
  std::string folder;

  /// Changes to `directory`, and takes the repository there.
  [[nodiscard]] static PastRuns in(const std::string& directory);
  /// The run with the number that was `typed`, or else the latest: of this worktree, if it has had
  /// one.
  [[nodiscard]] int find(const std::string& typed) const;
  [[nodiscard]] std::string folder_of(int run) const { return cat(folder, '/', run); }
  /// Throws `Error` for a journal that cannot be read.
  [[nodiscard]] history::RunView load(int run) const;
};

/// The folder in which to repeat a run of the current repository. That is `directory`, where the
/// run was started, if its worktree still belongs to the repository; otherwise its counterpart
/// here.
[[nodiscard]] std::string directory_for_rerun(const history::RunStarted& earlier,
                                              const std::string& directory);

/// The jobs with that name, or else that id or number; all if it is empty. Throws `InvalidInput` if
/// there is none.
[[nodiscard]] std::vector<int> find_jobs(const history::RunView& view, const std::string& typed);

/// `heddle logs test` means the job `test` of the latest run.
void take_job_for_run(RunChoice& choice, std::string& job);

}  // namespace heddle::run
