#pragma once

#include <memory>

#include "job/log/interrupts.h"
#include "protocol/errands.h"
#include "protocol/secrets.h"
#include "support/os/host.h"

namespace heddle::worker {

/// Asks the warden for what cannot be done inside the job's place.
class Errands {
 public:
  Errands(protocol::Channel& warden, Interrupts& interrupts, exec::Host& host,
          exec::Supervisor& supervisor, protocol::Secrets& secrets)
      : warden_(warden),
        interrupts_(interrupts),
        host_(host),
        supervisor_(supervisor),
        secrets_(secrets) {}

  /// Waits for the result. Throws `Error`, or `Stopped` if the running step or the job is.
  expr::Value ask(const protocol::Errand& errand, exec::OutputSink* out = nullptr,
                  exec::OutputSink* err = nullptr);

 private:
  protocol::Channel& warden_;
  Interrupts& interrupts_;
  exec::Host& host_;
  exec::Supervisor& supervisor_;
  /// The warden adds to them what it comes to hide during an errand.
  protocol::Secrets& secrets_;
};

}  // namespace heddle::worker
