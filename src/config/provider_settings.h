#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "config/secret_source.h"
#include "protocol/isolation_spec.h"
#include "support/os/environment.h"
#include "workflow/model/node.h"

namespace heddle::config {

/// One entry of `providers`: how to start and stop rented instances.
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
  /// `start` and `stop` are each the path of a program or a shell command line.
  std::string start;
  std::string stop;
  /// `variables` and `secrets` go into the environment of both commands.
  StringMap variables;
  std::vector<Secret> secrets;
  /// `ttl` and `boot_timeout` are in seconds.
  double ttl = 12 * 3600;
  double boot_timeout = 15 * 60;
  std::size_t max_instances = 8;

  Strings labels;
  protocol::IsolationKind isolation = protocol::IsolationKind::none;
  /// The hourly price by lower-case profile name. The empty name holds the default price.
  std::map<std::string, double> prices;

  [[nodiscard]] static Provider read(const workflow::Entry& entry, const workflow::Reporter& file);
  [[nodiscard]] std::optional<double> price_of(const std::string& profile) const;

  /// Lists the fields needed to start and stop an instance. They hold the sources of secrets but no
  /// values, so they can be stored.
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
