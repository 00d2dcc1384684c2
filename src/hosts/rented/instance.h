#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "hosts/rented/provider_call.h"
#include "protocol/hosts.h"
#include "support/base/fields.h"
#include "support/ledger/ledger.h"

namespace heddle::hosts {

/// Returns a random name such as "heddle-3fa9c1d2e4b5".
[[nodiscard]] std::string new_instance_name();

/// Returns the words in `text` that have the form of an instance name.
[[nodiscard]] Strings instance_names_in(std::string_view text);

/// The address of an instance, as a provider's `start` command prints it.
struct InstanceAddress {
  /// Either `access` has an SSH destination, or `host` names a host in the settings.
  protocol::Access access;
  std::string host;
  std::string id;
  std::string region;

  /// Returns nothing if `output` does not end with an address.
  [[nodiscard]] static std::optional<InstanceAddress> parse(std::string_view output);

  HEDDLE_FIELDS(access, host, id, region)
};

/// One rented machine. An instance is on the ledger from before `start` until `stop` has succeeded.
struct Instance {
  static constexpr std::string_view kKind = "instance";
  /// The instance's name, which is also its label.
  std::string name;
  config::Provider provider;
  std::string profile;
  /// The inputs that say where the instance is. The other inputs may hold secrets, so they are not
  /// stored and only `start` gets them.
  StringMap inputs;
  /// A description of the job that asked for the instance.
  std::string holder;
  /// An id that is shared by all instances that the steps of one workflow run have started; empty
  /// for an instance that was rented for one job.
  std::string run;
  /// The token that marks the processes of the `start` command.
  std::string token;

  /// Returns text such as "heddle-3fa9c1d2e4b5 (hyperstack, single-h100)".
  [[nodiscard]] std::string describe() const;

  /// Runs the `start` command, and notes in `entry` that it has finished. Throws `Error`.
  [[nodiscard]] InstanceAddress start(const ledger::Entry& entry, const ProviderCall& call,
                                      const StringMap& all_inputs,
                                      const ProgressCallback& report) const;
  /// Runs the provider's `stop` command up to `tries` times. On success, settles `entry` and
  /// returns an empty string. Otherwise returns the last error.
  [[nodiscard]] std::string stop(ledger::Entry& entry, int tries,
                                 const ProgressCallback& report) const;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("provider", self.provider);
    field("profile", self.profile);
    field("inputs", self.inputs);
    field("holder", self.holder);
    field("run", self.run);
    field("token", self.token);
  }
};

}  // namespace heddle::hosts
