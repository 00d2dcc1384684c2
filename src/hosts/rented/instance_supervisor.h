#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "hosts/rented/instance.h"

// Each instance has a supervisor, which is a process in a session of its own. So the instance is
// stopped on time even if the run is killed, suspended, or stuck on its output.
namespace heddle::hosts {

/// The payload of the supervisor's `job` frame. Any later frame, or the end of its input, makes the
/// supervisor stop the instance.
struct InstanceRequest {
  Instance instance;
  StringMap inputs;
  /// The `Instance::run` of the instances that the steps of the same workflow have started.
  std::string workflow_run;
  protocol::Owner owner;
  /// Whether an earlier supervisor has died, in which case this one only stops the instance.
  bool orphaned = false;
  /// The secrets to mask, from `StartInstance::masks`.
  Strings masks;

  static void fields(auto& self, auto&& field) {
    field("instance", self.instance);
    field("inputs", self.inputs);
    field("workflow_run", self.workflow_run);
    field("owner", self.owner);
    field("orphaned", self.orphaned);
    field("masks", self.masks);
  }
};

/// A line of progress for the user.
struct InstanceProgress {
  static constexpr std::string_view kType = "progress";
  std::string text;

  static void fields(auto& self, auto&& field) { field("text", self.text); }
};

/// The instance is on the ledger, and `start` is called next.
struct InstanceStarting {
  static constexpr std::string_view kType = "starting";

  static void fields(auto& /*self*/, auto&& /*field*/) {}
};

struct InstanceUp {
  static constexpr std::string_view kType = "ready";
  InstanceAddress address;

  static void fields(auto& self, auto&& field) { field("address", self.address); }
};

/// The instance did not come up, or has reached its time limit. `stop` is called next, if `start`
/// was.
struct InstanceUnusable {
  static constexpr std::string_view kType = "unusable";
  std::string reason;

  static void fields(auto& self, auto&& field) { field("reason", self.reason); }
};

/// The supervisor's last event.
struct InstanceStopped {
  static constexpr std::string_view kType = "ended";
  /// Why the instance may still be running; empty if it has been stopped.
  std::string failure;

  static void fields(auto& self, auto&& field) { field("failure", self.failure); }
};

/// The payload of the supervisor's `note` frames.
using InstanceEvent =
    std::variant<InstanceProgress, InstanceStarting, InstanceUp, InstanceUnusable, InstanceStopped>;

/// Runs `heddle instance-supervisor`. Returns the process's exit code.
int run_instance_supervisor(int socket);

}  // namespace heddle::hosts
