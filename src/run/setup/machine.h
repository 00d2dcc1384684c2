#pragma once

#include <string>

#include "config/machine_settings.h"
#include "hosts/dispatch/host_gpus.h"
#include "run/setup/run_request.h"

// This machine as its settings and the flags describe it.
namespace heddle::run {

/// Loads the settings for a command that reads no workflow. Prints warnings, and throws
/// `InvalidFiles`.
[[nodiscard]] config::MachineSettings load_settings(const std::string& config_file);

/// `chosen` holds the values of `--gpu`. Throws `InvalidInput`.
[[nodiscard]] hosts::HostGpus local_gpus(const config::MachineSettings& settings,
                                         const Strings& chosen);

/// Returns the isolation that the flags and `$HEDDLE_ISOLATION` ask for, on every host. `root` is
/// the project. Throws `InvalidInput`.
[[nodiscard]] protocol::IsolationSpec isolation_of(const config::MachineSettings& settings,
                                                   const RunRequest& request,
                                                   const std::string& root,
                                                   const Strings& secret_files);

}  // namespace heddle::run
