#pragma once

#include <string>

#include "config/machine_settings.h"
#include "hosts/dispatch/local_host.h"

// Finishing the clean-up of runs that died.
namespace heddle::run {

/// The processes and containers on this machine. It takes no time if there are none.
[[nodiscard]] hosts::Cleanup recover_here(bool wait);
/// Those, and the strays. With `wait`, it waits for processes that are still winding up a dead run.
[[nodiscard]] hosts::Cleanup recover_everything(
    bool wait, const std::vector<config::Provider>& providers = {});
/// A line for each sentence.
[[nodiscard]] std::string describe(const hosts::Cleanup& cleanup);

/// `heddle sweeper`: sees to the strays beside a run, and sends a `Cleanup` as a note. The end of
/// its input makes it pass over hosts that it has yet to reach, but not instances and allocations.
int run_recovery_process(int socket);
/// `heddle recover`. `forget` names records to drop. Returns its exit code.
int recover(const std::string& config_file, const Strings& forget, bool quiet);

}  // namespace heddle::run
