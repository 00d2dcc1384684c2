#pragma once

#include <string>

#include "config/machine_settings.h"
#include "run/setup/run_request.h"
#include "support/os/environment.h"

namespace heddle::run {

/// The secrets, variables and inputs of a run, from flags, files and settings.
struct Variables {
  StringMap secrets;
  StringMap vars;
  StringMap env;
  StringMap inputs;
  /// heddle's own variables that supplied secrets. Jobs do not inherit them.
  Strings secret_sources;
  /// The files that were or might have been read, as absolute paths.
  Strings files;
  /// The run is untrusted, so `secrets` stays empty.
  bool withholds_secrets = false;

  /// The default files lie in `root`. Throws `InvalidInput`.
  [[nodiscard]] static Variables load(const RunRequest& request, const std::string& root);

  /// Adds the settings' secrets that no flag or file gave. This can run commands.
  void add_configured_secrets(const config::MachineSettings& settings);
};

/// Returns where the settings' secrets come from: those for jobs, the providers' and the server's.
[[nodiscard]] std::vector<config::SecretSource> secret_sources(
    const config::MachineSettings& machine);

/// Returns the variables that workers inherit, which are this process's without those that supply a
/// secret.
[[nodiscard]] StringMap worker_environment(const Variables& variables,
                                           const config::MachineSettings& machine);

}  // namespace heddle::run
