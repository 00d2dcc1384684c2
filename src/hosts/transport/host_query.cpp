#include "hosts/transport/host_query.h"

#include <algorithm>

#include "hosts/transport/tunnel.h"
#include "protocol/event_validator.h"
#include "support/os/sockets.h"

namespace heddle::hosts {
namespace {

template <typename Report>
std::optional<Report> query_host(HostConnection& connection, const AgentRequest& request,
                                 const std::vector<int>& interrupts) {
  constexpr double kMostSeconds = 10 * 60;
  while (!connection.is_ready() && !connection.advance(interrupts, kNever)) {
    if (std::ranges::any_of(interrupts, is_readable)) return std::nullopt;
  }
  auto& far = connection.channel();
  far.accept_at_most(protocol::kLargestJobFrame);
  const auto unused = SocketPair::open();
  protocol::Channel near(unused.ours.get(), unused.ours.get());
  std::optional<Report> report;
  Tunnel tunnel(far, near, request.timeout,
                {[&](const protocol::Frame& frame) { report = read_report<Report>(frame); }});
  far.send(request);
  for (const Instant deadline = now() + kMostSeconds; !report; connection.read_errors()) {
    if (std::ranges::any_of(interrupts, is_readable)) return std::nullopt;
    if (!tunnel.far_is_open()) throw Error("the connection was lost: " + connection.last_error());
    if (tunnel.is_silent() || now() >= deadline) throw Error("it has stopped answering");
    auto watched = interrupts;
    watched.push_back(connection.errors_fd());
    tunnel.pump(watched, deadline);
  }
  connection.close(request.timeout);
  return report;
}

}  // namespace

Checkup request_checkup(HostConnection& connection, const protocol::HostProfile& profile,
                        std::optional<AllocatedGpus> gpus) {
  const AgentRequest request{AgentRequest::Purpose::check_up, profile, connection.timeout(), 0,
                             std::move(gpus)};
  return query_host<Checkup>(connection, request, {}).value_or(Checkup());
}

std::optional<Cleanup> request_cleanup(HostConnection& connection,
                                       const protocol::HostProfile& profile,
                                       const std::vector<int>& interrupts) {
  return query_host<Cleanup>(
      connection, {AgentRequest::Purpose::clean_up, profile, connection.timeout()}, interrupts);
}

}  // namespace heddle::hosts
