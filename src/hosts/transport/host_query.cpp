#include "hosts/transport/host_query.h"

#include <algorithm>

#include "hosts/transport/tunnel.h"
#include "protocol/codec.h"
#include "protocol/event_validator.h"
#include "support/os/sockets.h"

namespace heddle::hosts {
namespace {

std::optional<Note> query_host(HostConnection& connection, const AgentRequest& request,
                               const std::vector<int>& interrupts) {
  constexpr double kMostSeconds = 10 * 60;
  while (!connection.is_ready() && !connection.advance(interrupts, kNever)) {
    if (std::ranges::any_of(interrupts, is_readable)) return std::nullopt;
  }
  auto& far = connection.channel();
  far.accept_at_most(protocol::kLargestJobFrame);
  const auto unused = SocketPair::open();
  protocol::Channel near(unused.ours.get(), unused.ours.get());
  std::optional<Note> note;
  Tunnel tunnel(far, near, request.timeout, {[&](const protocol::Frame& frame) {
                  if (frame.type == protocol::FrameType::note)
                    note = protocol::unpack<Note>(frame.payload);
                }});
  far.send(protocol::FrameType::job, protocol::pack(request));
  for (const Instant deadline = now() + kMostSeconds; !note; connection.read_errors()) {
    if (std::ranges::any_of(interrupts, is_readable)) return std::nullopt;
    if (!tunnel.far_is_open()) throw Error("the connection was lost: " + connection.last_error());
    if (tunnel.is_silent() || now() >= deadline) throw Error("it has stopped answering");
    auto watched = interrupts;
    watched.push_back(connection.errors_fd());
    tunnel.pump(watched, deadline);
  }
  connection.close(request.timeout);
  if (const auto* remark = std::get_if<Remark>(&*note)) throw Error(printable(remark->text));
  return note;
}

template <typename Answer>
Answer expect_answer(std::optional<Note> note) {
  auto* answer = note ? std::get_if<Answer>(&*note) : nullptr;
  if (answer == nullptr) throw Error(kOutOfTurn);
  return std::move(*answer);
}

}  // namespace

Checkup request_checkup(HostConnection& connection, const protocol::HostProfile& profile,
                        std::optional<AllocatedGpus> gpus) {
  return expect_answer<Checkup>(query_host(
      connection,
      {AgentRequest::Purpose::check_up, profile, connection.timeout(), 0, std::move(gpus)}, {}));
}

std::optional<Cleanup> request_cleanup(HostConnection& connection,
                                       const protocol::HostProfile& profile,
                                       const std::vector<int>& interrupts) {
  auto note = query_host(
      connection, {AgentRequest::Purpose::clean_up, profile, connection.timeout()}, interrupts);
  if (!note) return std::nullopt;
  return expect_answer<Cleanup>(std::move(note));
}

}  // namespace heddle::hosts
