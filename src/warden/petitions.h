#pragma once

#include "warden/relay.h"

namespace heddle::warden {

/// Passes on to the coordinator the errands that only it can do.
class Petitions {
 public:
  Petitions(protocol::Channel& coordinator, Interrupts& interrupts, Relay& relay)
      : coordinator_(coordinator), interrupts_(interrupts), relay_(relay) {}

  /// Waits for the result. Throws `Error`, or `Stopped` if the step or the job is.
  expr::Value ask(const protocol::Errand& errand);

 private:
  protocol::Channel& coordinator_;
  Interrupts& interrupts_;
  Relay& relay_;
  /// Also those that were recalled get a reply.
  int unanswered_ = 0;
};

}  // namespace heddle::warden
