#pragma once

#include <netinet/in.h>
#include <poll.h>

#include <array>
#include <cstdint>
#include <list>
#include <string>
#include <thread>

#include "job/isolation/network/network_namespace.h"

namespace heddle::isolation {

/// Forwards one port on the loopback of one network to the same port on another's, for as long as
/// this object lives. So a job with a network of its own reaches its services, and nothing else.
class PortForwarder {
 public:
  /// `type` is SOCK_STREAM or SOCK_DGRAM. A null `to` is this process's network. Both networks must
  /// outlive this. Throws `Error`.
  PortForwarder(NetworkNamespace& from, NetworkNamespace* to, int type, std::uint16_t port);
  PortForwarder(const PortForwarder&) = delete;
  PortForwarder& operator=(const PortForwarder&) = delete;
  ~PortForwarder();

 private:
  /// One end of a TCP connection.
  struct End {
    Fd socket;
    /// The bytes that have been read from this end, and wait for the other end.
    std::string unsent;
    bool has_ended = false;
  };
  using Connection = std::array<End, 2>;
  /// The datagrams of one sender.
  struct Flow {
    sockaddr_in sender;
    Fd socket;
  };

  void serve();
  [[nodiscard]] std::vector<pollfd> watched() const;
  /// Returns an empty descriptor on failure.
  [[nodiscard]] Fd connect_to_target() const;
  void accept_connection();
  /// Moves what can be moved without waiting. Returns false if the connection is broken.
  static bool pump(End& from, const End& to);
  void pass_datagrams();

  NetworkNamespace* to_;
  int type_;
  sockaddr_in address_;
  Fd listener_;
  Pipe stop_ = Pipe::open();
  std::list<Connection> connections_;
  std::list<Flow> flows_;
  std::thread thread_;
};

}  // namespace heddle::isolation
