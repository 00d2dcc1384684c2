#pragma once

#include "history/records.h"
#include "run/setup/selection.h"

// The command line of a run, as its journal keeps it for `resume` and `shell`.
namespace heddle::run {

/// It holds no secret's value, and of an `--env` that looks like a credential only the name.
[[nodiscard]] expr::Value store_request(RunRequest request, const StringMap& secrets);

/// A failed step's variables without the values of `--env` and `--env-file`, which `shell` reads
/// again; and with those values put back where other variables were made of them.
[[nodiscard]] protocol::StepSurroundings store_surroundings(protocol::StepSurroundings surroundings,
                                                            const Variables& variables);
[[nodiscard]] protocol::StepSurroundings restore_surroundings(
    protocol::StepSurroundings surroundings, const Variables& variables);

/// The project as it is now, for the request of an earlier run.
struct Rerun {
  Project project;
  TriggerEvent trigger;
  /// Those are triggered that were then, whatever has changed since.
  std::vector<plan::WorkflowForecast> decided;

  /// `renewed` has the flags that are given now. Throws `InvalidInput`, also for a secret that the
  /// run had and that cannot be had again.
  [[nodiscard]] static Rerun of(const history::RunStarted& earlier, const RunRequest& renewed);
};

}  // namespace heddle::run
