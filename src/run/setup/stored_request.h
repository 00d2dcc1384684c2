#pragma once

#include "history/records.h"
#include "run/setup/selection.h"

// The command line of a run, as its journal keeps it for `resume` and `shell`.
namespace heddle::run {

/// Returns the request for the journal. The result holds no secret's value, and only the name of an
/// `--env` that looks like a credential.
[[nodiscard]] expr::Value store_request(RunRequest request, const StringMap& secrets);

/// `store_surroundings` takes the values of `--env` and `--env-file`, which `shell` reads again,
/// out of a failed step's variables. `restore_surroundings` puts them back into the variables that
/// were made from them.
[[nodiscard]] protocol::StepSurroundings store_surroundings(protocol::StepSurroundings surroundings,
                                                            const Variables& variables);
[[nodiscard]] protocol::StepSurroundings restore_surroundings(
    protocol::StepSurroundings surroundings, const Variables& variables);

/// The project as it is now, for the request of an earlier run.
struct Rerun {
  Project project;
  TriggerEvent trigger;
  /// The workflows that the earlier run triggered count as triggered, whatever has changed since.
  std::vector<plan::WorkflowForecast> decided;

  /// `renewed` has the flags that are given now. Throws `InvalidInput`, also for a secret that the
  /// run had and that is no longer available.
  [[nodiscard]] static Rerun of(const history::RunStarted& earlier, const RunRequest& renewed);
};

}  // namespace heddle::run
