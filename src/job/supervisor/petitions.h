#pragma once

#include "job/supervisor/admission.h"
#include "job/supervisor/relay.h"

namespace heddle::warden {

/// Passes on to the coordinator the errands that only it can do.
class Petitions {
 public:
  Petitions(protocol::Channel& coordinator, Interrupts& interrupts, Admission& admission,
            Relay& relay)
      : coordinator_(coordinator), interrupts_(interrupts), admission_(admission), relay_(relay) {}

  /// Waits for the result without the job's slot, which the jobs that free an instance may need.
  /// Throws `Error`, or `Stopped` if the step or the job is.
  expr::Value ask(const protocol::Errand& errand);

 private:
  protocol::Reply await_reply();

  protocol::Channel& coordinator_;
  Interrupts& interrupts_;
  Admission& admission_;
  Relay& relay_;
  /// Also those that were recalled get a reply.
  int unanswered_ = 0;
};

}  // namespace heddle::warden
