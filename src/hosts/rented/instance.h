#pragma once

#include <string>

#include "hosts/rented/instance_address.h"
#include "hosts/rented/provider_call.h"
#include "support/ledger/ledger.h"

namespace heddle::hosts {

/// One rented machine. This is on the ledger from before `start` until `stop` has succeeded.
struct Instance {
  static constexpr std::string_view kKind = "instance";
  /// Also its label.
  std::string name;
  config::Provider provider;
  std::string profile;
  /// The inputs that say where the instance is. The others may hold secrets, and only `start` gets
  /// them.
  StringMap inputs;
  /// For people: the job that asked for it.
  std::string holder;
  /// The same for all that the steps of one workflow's run have started; empty for a job's own.
  std::string run;
  /// Marks the processes of `start`.
  std::string token;

  /// "heddle-3fa9c1d2e4b5 (hyperstack, single-h100)".
  [[nodiscard]] std::string describe() const;

  /// Calls `start`, and notes in `entry` that it has finished. Throws `Error`.
  [[nodiscard]] InstanceAddress start(const ledger::Entry& entry, const ProviderCall& call,
                                      const StringMap& all_inputs,
                                      const ProgressCallback& report) const;
  /// Calls `stop` up to `tries` times, and settles `entry` when it succeeds. Otherwise returns why
  /// it has not.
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
