#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/provider_settings.h"
#include "protocol/secrets.h"
#include "support/base/clock.h"
#include "support/os/process.h"

namespace heddle::hosts {

/// Receives a line that the user should see.
using ProgressCallback = std::function<void(const std::string&)>;

/// Runs a provider's commands with its variables and secrets. A command is ended at the deadline,
/// or when one of `interrupts` is readable. Secrets are masked in every report and error.
class ProviderCall {
 public:
  /// Resolves the secrets. Throws `Error`.
  ProviderCall(const config::Provider& provider, Instant deadline, std::vector<int> interrupts);

  /// Runs `command` and returns its output. `what` is "start" or "stop". The last lines of its
  /// standard error go to `report`, except that the very last of a failure goes into the `Error`.
  std::string run(  // NOLINT(modernize-use-nodiscard): stop has no output
      const std::string& what, const std::string& command, const StringMap& variables,
      const ProgressCallback& report) const;
  /// Adds to the secrets that are masked.
  void hide(std::string_view secret) { secrets_.add(secret); }
  [[nodiscard]] std::string masked(std::string_view text) const { return secrets_.mask(text); }

  Instant deadline;

 private:
  /// Runs a command. The exit code is -1 if the command had to be ended.
  [[nodiscard]] Captured capture(const Command& command) const;
  [[nodiscard]] std::string describe_exit(const Captured& result) const;

  std::vector<int> interrupts_;
  StringMap environment_ = inherited_environment();
  protocol::Secrets secrets_;
};

}  // namespace heddle::hosts
