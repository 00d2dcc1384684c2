#include "job/isolation/network/port_forwarder.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "support/base/error.h"
#include "support/os/process.h"

namespace heddle::isolation {
namespace {

/// Each peer takes descriptors of the job supervisor, which a job must not be able to use up.
constexpr std::size_t kMostPeers = 256;

const sockaddr* generic(const sockaddr_in& address) {
  return reinterpret_cast<const sockaddr*>(&address);
}

void send_at_once(const Fd& socket) {
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

}  // namespace

PortForwarder::PortForwarder(NetworkNamespace& from, NetworkNamespace* to, int type,
                             std::uint16_t port)
    : to_(to),
      type_(type),
      address_{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}},
      listener_(from.open_socket(type)) {
  if (::bind(listener_.get(), generic(address_), sizeof address_) != 0 ||
      (type == SOCK_STREAM && ::listen(listener_.get(), SOMAXCONN) != 0)) {
    const int code = errno;
    throw_errno(cat("cannot bring port ", port, " into the job's network"), code);
  }
  const SignalsBlocked blocked;
  thread_ = std::thread([this] { serve(); });
}

PortForwarder::~PortForwarder() {
  stop_.writer.close();
  thread_.join();
}

std::vector<pollfd> PortForwarder::watched() const {
  std::vector<pollfd> entries = {{stop_.reader.get(), POLLIN, 0}};
  if (connections_.size() < kMostPeers) entries.push_back({listener_.get(), POLLIN, 0});
  for (const auto& flow : flows_) entries.push_back({flow.socket.get(), POLLIN, 0});
  for (const auto& ends : connections_) {
    for (std::size_t at = 0; at < ends.size(); ++at) {
      if (!ends[at].unsent.empty()) {
        entries.push_back({ends[1 - at].socket.get(), POLLOUT, 0});
      } else if (!ends[at].has_ended) {
        entries.push_back({ends[at].socket.get(), POLLIN, 0});
      }
    }
  }
  return entries;
}

void PortForwarder::serve() {
  while (true) {
    auto entries = watched();
    ::poll(entries.data(), entries.size(), -1);
    if (entries[0].revents != 0) return;
    if (type_ == SOCK_DGRAM) {
      pass_datagrams();
    } else if (connections_.size() < kMostPeers && entries[1].revents != 0) {
      accept_connection();
    }
    connections_.remove_if([](Connection& ends) {
      return !pump(ends[0], ends[1]) || !pump(ends[1], ends[0]) ||
             (ends[0].has_ended && ends[1].has_ended);
    });
  }
}

Fd PortForwarder::connect_to_target() const {
  try {
    Fd socket = to_ != nullptr ? to_->open_socket(type_)
                               : Fd(::socket(AF_INET, type_ | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const int descriptor = socket.get();
    if (descriptor < 0) return {};
    if (::connect(descriptor, generic(address_), sizeof address_) == 0 || errno == EINPROGRESS)
      return socket;
    return {};
  } catch (const Error&) {
    return {};  // the job sees its connection end
  }
}

void PortForwarder::accept_connection() {
  Fd client(::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  Fd server = client ? connect_to_target() : Fd();
  if (!server) return;
  send_at_once(client);
  send_at_once(server);
  connections_.push_back({End{std::move(client)}, End{std::move(server)}});
}

bool PortForwarder::pump(End& from, const End& to) {
  if (from.has_ended) return true;
  if (from.unsent.empty()) {
    std::array<char, 65536> buffer;  // NOLINT(*-member-init)
    const auto size = ::recv(from.socket.get(), buffer.data(), buffer.size(), 0);
    if (size < 0) return errno == EAGAIN;
    if (size == 0) {
      from.has_ended = true;
      ::shutdown(to.socket.get(), SHUT_WR);
      return true;
    }
    from.unsent.assign(buffer.data(), static_cast<std::size_t>(size));
  }
  const auto sent = ::send(to.socket.get(), from.unsent.data(), from.unsent.size(), MSG_NOSIGNAL);
  if (sent < 0) return errno == EAGAIN;
  from.unsent.erase(0, static_cast<std::size_t>(sent));
  return true;
}

void PortForwarder::pass_datagrams() {
  std::array<char, 65536> buffer;  // NOLINT(*-member-init)
  for (const auto& flow : flows_) {
    if (const auto size = ::recv(flow.socket.get(), buffer.data(), buffer.size(), 0); size >= 0) {
      ::sendto(listener_.get(), buffer.data(), static_cast<std::size_t>(size), 0,
               generic(flow.sender), sizeof flow.sender);
    }
  }
  sockaddr_in sender{};
  socklen_t length = sizeof sender;
  const auto size = ::recvfrom(listener_.get(), buffer.data(), buffer.size(), 0,
                               reinterpret_cast<sockaddr*>(&sender), &length);
  if (size < 0) return;
  auto flow = std::ranges::find_if(flows_, [&](const Flow& each) {
    return each.sender.sin_port == sender.sin_port &&
           each.sender.sin_addr.s_addr == sender.sin_addr.s_addr;
  });
  if (flow == flows_.end()) {
    if (flows_.size() == kMostPeers) flows_.pop_front();
    flow = flows_.insert(flows_.end(), {sender, connect_to_target()});
  }
  ::send(flow->socket.get(), buffer.data(), static_cast<std::size_t>(size), 0);
}

}  // namespace heddle::isolation
