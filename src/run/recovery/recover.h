#pragma once

#include <string>

#include "config/machine_settings.h"
#include "hosts/local/dead_jobs.h"

// Finishing the clean-up of runs that died.
namespace heddle::run {

/// Removes the processes and containers of dead jobs on this machine. It takes no time if there are
/// none.
[[nodiscard]] hosts::Cleanup recover_here(bool wait);
/// Does the same, and clears the orphaned resources beyond this machine. With `wait`, it waits for
/// processes that are still cleaning up after a dead run.
[[nodiscard]] hosts::Cleanup recover_everything(
    bool wait, const std::vector<config::Provider>& providers = {});
/// Returns a line for each sentence of the clean-up.
[[nodiscard]] std::string describe(const hosts::Cleanup& cleanup);

/// Clears the orphaned resources beside a run, and sends a `Cleanup` as a note. If its input ends,
/// it skips the hosts that it has yet to reach, but no instance or reservation.
int run_recovery_process(int socket);
/// `heddle recover`. `forget` names records to drop. Returns its exit code.
int recover(const std::string& config_file, const Strings& forget, bool quiet);

}  // namespace heddle::run
