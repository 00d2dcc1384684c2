#pragma once

#include <memory>

#include "job/log/interrupts.h"
#include "protocol/secrets.h"
#include "protocol/supervisor_requests.h"
#include "support/os/process_runner.h"

namespace heddle::job {

/// Asks the job supervisor for what cannot be done inside the job's place.
class SupervisorClient {
 public:
  SupervisorClient(protocol::Channel& job_supervisor, Interrupts& interrupts, ProcessRunner& host,
                   ProcessSupervisor& supervisor, protocol::Secrets& secrets)
      : job_supervisor_(job_supervisor),
        interrupts_(interrupts),
        host_(host),
        supervisor_(supervisor),
        secrets_(secrets) {}

  /// Waits for the result. Throws `Error`, or `Stopped` if the running step or the job is.
  expr::Value ask(const protocol::SupervisorRequest& request, OutputSink* out = nullptr,
                  OutputSink* err = nullptr);

 private:
  protocol::Channel& job_supervisor_;
  Interrupts& interrupts_;
  ProcessRunner& host_;
  ProcessSupervisor& supervisor_;
  /// The job supervisor adds to them what it comes to hide during a request.
  protocol::Secrets& secrets_;
};

}  // namespace heddle::job
