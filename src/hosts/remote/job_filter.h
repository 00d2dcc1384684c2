#pragma once

#include <optional>
#include <string>

#include "hosts/remote/withheld_secrets.h"
#include "hosts/transport/messages.h"
#include "protocol/event_validator.h"

namespace heddle::hosts {

/// Checks and masks what another host sends about its job, and passes it on to the coordinator.
/// The job's result is kept back, because the host may yet turn out to have ended the job.
class JobFilter {
 public:
  /// Takes from `spec` the secrets that the host is not to get, and starts the job's clock. `host`
  /// is the name for messages.
  JobFilter(protocol::JobSpec& spec, std::string host, protocol::Channel& coordinator);

  /// Throws `Error` for a frame that no remote worker of this build would send.
  void take(const protocol::Frame& frame);

  [[nodiscard]] const std::optional<protocol::JobFinished>& result() const { return result_; }
  /// Returns the time by which the result must have come.
  [[nodiscard]] Instant deadline() const { return validator_.deadline(); }
  /// Moves the deadline for time that the job has lost through no fault of its own.
  void allow(double seconds) { validator_.allow(seconds); }

 private:
  void take_remark(const Remark& remark);
  void take_event(protocol::JobEvent event, int step);
  void pass_on_log(std::string_view masked, int step);

  std::string host_;
  protocol::Channel& coordinator_;
  WithheldSecrets withheld_;
  protocol::EventValidator validator_;
  std::optional<protocol::JobFinished> result_;
  int remarks_ = 0;
};

}  // namespace heddle::hosts
