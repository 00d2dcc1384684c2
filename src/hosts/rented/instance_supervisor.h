#pragma once

#include <string>
#include <variant>

#include "hosts/rented/instance.h"
#include "support/base/fields.h"

// Each instance has a supervisor, which is a process in a session of its own. So the instance is
// stopped on time even if the run is killed, suspended, or stuck on its output.
namespace heddle::hosts {

/// The first message for the supervisor. Any later message, or the end of its input, makes the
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

  HEDDLE_MESSAGE("instance-request", instance, inputs, workflow_run, owner, orphaned, masks)
};

/// A line of progress for the user.
struct InstanceProgress {
  std::string text;

  HEDDLE_MESSAGE("progress", text)
};

/// The instance is on the ledger, and `start` is called next.
struct InstanceStarting {
  HEDDLE_MESSAGE("starting")
};

struct InstanceUp {
  InstanceAddress address;

  HEDDLE_MESSAGE("ready", address)
};

/// The instance did not come up, or has reached its time limit. `stop` is called next, if `start`
/// was.
struct InstanceUnusable {
  std::string reason;

  HEDDLE_MESSAGE("unusable", reason)
};

/// The supervisor's last event.
struct InstanceStopped {
  /// Why the instance may still be running; empty if it has been stopped.
  std::string failure;

  HEDDLE_MESSAGE("ended", failure)
};

/// What the coordinator gets from the supervisor.
using InstanceEvent =
    std::variant<InstanceProgress, InstanceStarting, InstanceUp, InstanceUnusable, InstanceStopped>;

/// Runs `heddle instance-supervisor`. Returns the process's exit code.
int run_instance_supervisor(int socket);

}  // namespace heddle::hosts
