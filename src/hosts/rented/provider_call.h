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

/// Runs a provider's commands, with its variables and secrets. A command is ended at the deadline
/// or when one of `interrupts` is readable. Secrets are masked in all that it reports or throws.
class ProviderCall {
 public:
  /// Resolves the secrets. Throws `Error`.
  ProviderCall(const config::Provider& provider, Instant deadline, std::vector<int> interrupts);

  /// Gives the output of the command for `what`, "start" or "stop". The end of its standard error
  /// goes to `report`, but for a last line that is in the `Error`.
  std::string run(  // NOLINT(modernize-use-nodiscard): stop has no output
      const std::string& what, const std::string& command, const StringMap& variables,
      const ProgressCallback& report) const;
  /// Adds to the secrets that are masked.
  void hide(std::string_view secret) { secrets_.add(secret); }
  [[nodiscard]] std::string masked(std::string_view text) const { return secrets_.mask(text); }

  Instant deadline;

 private:
  /// An exit code of -1 if it was ended.
  [[nodiscard]] Captured capture(const Command& command) const;
  [[nodiscard]] std::string describe_exit(const Captured& result) const;

  std::vector<int> interrupts_;
  StringMap environment_ = inherited_environment();
  protocol::Secrets secrets_;
};

}  // namespace heddle::hosts
