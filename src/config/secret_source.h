#pragma once

#include <string>

#include "support/os/process.h"

namespace heddle::config {

/// Where a secret comes from: a `file`, an `env` variable or the output of a `command`.
struct SecretSource {
  std::string kind;
  std::string argument;
  /// The position of the setting, as "file:line:col".
  std::string origin;

  /// Returns the secret's value. Throws `InvalidInput` if the source does not give one.
  [[nodiscard]] std::string resolve(const Runner& run = run_plainly) const;

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("argument", self.argument);
    field("origin", self.origin);
  }
};

}  // namespace heddle::config
