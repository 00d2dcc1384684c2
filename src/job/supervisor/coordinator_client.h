#pragma once

#include "job/supervisor/slot_wait.h"
#include "job/supervisor/steps_relay.h"

namespace heddle::job {

/// Passes on to the coordinator the requests that only it can do.
class CoordinatorClient {
 public:
  CoordinatorClient(protocol::Channel& coordinator, Interrupts& interrupts, SlotWait& slot_wait,
                    StepsRelay& relay)
      : coordinator_(coordinator), interrupts_(interrupts), slot_wait_(slot_wait), relay_(relay) {}

  /// Waits for the result without the job's slot, which the jobs that free an instance may need.
  /// Throws `Error`, or `Stopped` if the step or the job is.
  expr::Value ask(const protocol::SupervisorRequest& request);

 private:
  protocol::Reply await_reply();

  protocol::Channel& coordinator_;
  Interrupts& interrupts_;
  SlotWait& slot_wait_;
  StepsRelay& relay_;
  /// Also those that were recalled get a reply.
  int unanswered_ = 0;
};

}  // namespace heddle::job
