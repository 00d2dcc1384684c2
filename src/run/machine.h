#pragma once

#include <cstddef>
#include <string>

#include "config/machine_settings.h"
#include "fleet/local_gpus.h"
#include "run/request.h"

// This machine as its settings and the flags describe it.
namespace heddle::run {

/// For commands that read no workflow. Prints warnings, and throws `InvalidFiles`.
[[nodiscard]] config::MachineSettings load_settings(const std::string& config_file);

/// `chosen` holds the values of `--gpu`. Throws `InvalidInput`.
[[nodiscard]] fleet::LocalGpus local_gpus(const config::MachineSettings& settings,
                                          const Strings& chosen);

[[nodiscard]] std::string work_directory(const config::MachineSettings& settings);

/// `concurrent_jobs` is the flag, or 0. It can raise the default number of slots, but not one that
/// the machine's owner has set.
[[nodiscard]] protocol::SlotRule slot_rule(const config::MachineSettings& settings,
                                           std::size_t concurrent_jobs);

/// From the flags, `$HEDDLE_ISOLATION` and the settings, the first of which count most. `root` is
/// the project. Throws `InvalidInput`.
[[nodiscard]] protocol::Isolation isolation_of(const config::MachineSettings& settings,
                                               const Request& request, const std::string& root,
                                               const Strings& secret_files);

}  // namespace heddle::run
