#include "hosts/remote/remote_job_record.h"

#include <algorithm>

#include "hosts/remote/slurm_request.h"
#include "hosts/remote/tunnel.h"
#include "protocol/codec.h"
#include "protocol/event_validator.h"
#include "support/base/digest.h"
#include "support/os/sockets.h"

namespace heddle::hosts {
namespace {

/// A small allocation on that node, if it can be had at once.
Strings launcher_for(const RemoteJobRecord& record) {
  constexpr double kSeconds = 5 * 60;
  if (!record.access.slurm) return {};
  auto allocation = Allocation::make(record.access, "cleanup", random_token());
  allocation.variables = record.variables;
  auto request = SlurmRequest::make(allocation.cluster(), {}, kSeconds);
  request.cpus = 0;
  Strings launcher = {"env"};
  for (const auto& [name, value] : record.variables) launcher.push_back(cat(name, '=', value));
  std::ranges::move(request.launcher(allocation, "heddle recover"), std::back_inserter(launcher));
  launcher.insert(launcher.end(), {"--nodelist=" + record.node, "--immediate=10"});
  return launcher;
}

}  // namespace

std::string ledger_folder() {
  return state_directory() + "/ledger";
}

std::optional<Note> RemoteJobRecord::ask(std::string_view purpose,
                                         const std::vector<int>& interrupts) const {
  HostConnection connection(access, profile.work_dir, launcher_for(*this), random_token());
  while (!connection.advance(interrupts, kNever)) {
    if (std::ranges::any_of(interrupts, is_readable)) return std::nullopt;
  }
  return query_host(connection, {std::string(purpose), profile, access.timeout}, interrupts);
}

Checkup checkup_in(std::optional<Note> note) {
  auto* checkup = note ? std::get_if<Checkup>(&*note) : nullptr;
  if (checkup == nullptr) throw Error("it sent a message out of turn");
  return std::move(*checkup);
}

std::optional<Note> query_host(HostConnection& connection, const AgentRequest& agent_request,
                               const std::vector<int>& interrupts) {
  constexpr double kMostSeconds = 10 * 60;
  auto& far = connection.channel();
  far.accept_at_most(protocol::kLargestJobFrame);
  const auto unused = SocketPair::open();
  protocol::Channel near(unused.ours.get(), unused.ours.get());
  std::optional<Note> note;
  Tunnel tunnel(far, near, agent_request.timeout, {[&](const protocol::Frame& frame) {
                  if (frame.type == protocol::FrameType::note)
                    note = protocol::unpack<Note>(frame.payload);
                }});
  far.send(protocol::FrameType::job, protocol::pack(agent_request));
  for (const Instant deadline = now() + kMostSeconds; !note; connection.read_complaints()) {
    if (std::ranges::any_of(interrupts, is_readable)) return std::nullopt;
    if (!tunnel.far_is_open()) throw Error("the connection was lost: " + connection.complaint());
    if (tunnel.is_silent() || now() >= deadline) throw Error("it has stopped answering");
    auto watched = interrupts;
    watched.push_back(connection.complaints_fd());
    tunnel.pump(watched, deadline);
  }
  connection.close(agent_request.timeout);
  if (const auto* remark = std::get_if<Remark>(&*note)) throw Error(printable(remark->text));
  return note;
}

}  // namespace heddle::hosts
