#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "hosts/rented/instance.h"

// Each instance has a process of its own, its instance supervisor, in a session of its own. So the
// instance is stopped on time whatever becomes of the run: killed, suspended, or stuck on its
// output.
namespace heddle::hosts {

/// The instance supervisor's `job` frame. Any frame after it, and the end of input, tell it to
/// stop.
struct InstanceRequest {
  Instance instance;
  StringMap inputs;
  /// What `Instance::run` is for those that the steps of its workflow have started.
  std::string family;
  protocol::Owner owner;
  /// Its first instance supervisor has died, and all that is left to do is to stop it.
  bool orphaned = false;
  /// As `StartInstance::masks`.
  Strings masks;

  static void fields(auto& self, auto&& field) {
    field("instance", self.instance);
    field("inputs", self.inputs);
    field("family", self.family);
    field("owner", self.owner);
    field("orphaned", self.orphaned);
    field("masks", self.masks);
  }
};

/// Something for the user to know.
struct InstanceProgress {
  static constexpr std::string_view kType = "progress";
  std::string text;

  static void fields(auto& self, auto&& field) { field("text", self.text); }
};

/// It is on the ledger, and `start` is called next.
struct Starting {
  static constexpr std::string_view kType = "starting";

  static void fields(auto& /*self*/, auto&& /*field*/) {}
};

struct Ready {
  static constexpr std::string_view kType = "ready";
  Address address;

  static void fields(auto& self, auto&& field) { field("address", self.address); }
};

/// It did not come up, or has reached its time limit. `stop` is called next, if `start` was.
struct Unusable {
  static constexpr std::string_view kType = "unusable";
  std::string reason;

  static void fields(auto& self, auto&& field) { field("reason", self.reason); }
};

/// The instance supervisor's last word.
struct Ended {
  static constexpr std::string_view kType = "ended";
  /// Why it may still be running; empty if it is not.
  std::string failure;

  static void fields(auto& self, auto&& field) { field("failure", self.failure); }
};

/// What its `note` frames hold.
using News = std::variant<InstanceProgress, Starting, Ready, Unusable, Ended>;

/// `heddle instance-supervisor`. Returns the process's exit code.
int run_instance_supervisor(int socket);

}  // namespace heddle::hosts
