#pragma once

#include <string>

#include "config/machine_settings.h"
#include "hosts/local/dead_jobs.h"

// Finishes the clean-up of runs that died.
namespace heddle::run {

/// Returns whether the ledger has a record that no living process is in charge of.
[[nodiscard]] bool has_orphans();
/// Removes the processes and containers of dead jobs on this machine. The call is cheap if there
/// are none.
[[nodiscard]] hosts::Cleanup recover_here(bool wait);
/// Works like `recover_here`, and also cleans up instances, reservations and other hosts. With
/// `wait`, waits for processes that are still cleaning up after a dead run.
[[nodiscard]] hosts::Cleanup recover_everything(
    bool wait, const std::vector<config::Provider>& providers = {});
/// Returns a line for each sentence of the clean-up.
[[nodiscard]] std::string describe(const hosts::Cleanup& cleanup);

/// Runs the process that cleans up beyond this machine during a run, and sends a `Cleanup` as a
/// note. If its input ends, the process skips the hosts that it has not reached yet, but no
/// instance or reservation.
int run_recovery_process(int socket);
/// Runs `heddle recover` and returns its exit code. `forget` names records to drop.
int recover(const std::string& config_file, const Strings& forget, bool quiet);

}  // namespace heddle::run
