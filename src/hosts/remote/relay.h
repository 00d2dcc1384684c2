#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hosts/transport/transport.h"
#include "protocol/events.h"

// The traffic between the coordinator and a remote agent that listens.
namespace heddle::hosts {

/// What a relay works between.
struct RelayEnds {
  protocol::Channel& coordinator;
  HostConnection& connection;
  /// Any of these signals counts as a cancel.
  const SignalQueue& signals;
};

/// How the traffic on a connection came to its end.
struct RelayOutcome {
  enum class Stage : std::uint8_t {
    /// The host has not got a job.
    no_job,
    job_sent,
    /// The host got the job, and later sent nothing for its whole timeout.
    host_silent,
  };

  Stage stage = Stage::no_job;
  /// The coordinator has cancelled the request, or has died.
  bool cancelled = false;
  std::optional<protocol::JobFinished> result;
  /// This says what went wrong. It is empty if the host finished, or merely hung up.
  std::string failure;
};

/// Sends the job to its host, and relays until the job ends or the connection does.
[[nodiscard]] RelayOutcome relay_job(const RelayEnds& ends, const ProxyRequest& request,
                                     protocol::JobSpec spec, const TransportSession& session);

/// Passes on the host's reports until the coordinator or the host ends the connection.
[[nodiscard]] RelayOutcome relay_reports(const RelayEnds& ends, const AgentRequest& request);

}  // namespace heddle::hosts
