#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "config/secret_source.h"
#include "support/os/environment.h"
#include "workflow/model/node.h"

namespace heddle::config {

/// One entry of `providers`.
struct Provider {
  struct Secret {
    std::string name;
    SecretSource source;

    static void fields(auto& self, auto&& field) {
      field("name", self.name);
      field("source", self.source);
    }
  };

  std::string name;
  /// Programs, or lines for the shell.
  std::string start;
  std::string stop;
  /// For both commands.
  StringMap variables;
  std::vector<Secret> secrets;
  /// In seconds.
  double ttl = 12 * 3600;
  double boot_timeout = 15 * 60;
  std::size_t max_instances = 8;

  Strings labels;
  std::string isolation;
  /// Per hour, by profile; under the empty name for any other.
  std::map<std::string, double> prices;

  [[nodiscard]] static Provider read(const workflow::Entry& entry, const workflow::Reporter& file);
  [[nodiscard]] std::optional<double> price_of(const std::string& profile) const;

  /// What it takes to start and stop an instance. It holds no secret, so it can be stored.
  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("start", self.start);
    field("stop", self.stop);
    field("variables", self.variables);
    field("secrets", self.secrets);
    field("ttl", self.ttl);
    field("boot_timeout", self.boot_timeout);
    field("max_instances", self.max_instances);
  }
};

}  // namespace heddle::config
