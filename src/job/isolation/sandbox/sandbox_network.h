#pragma once

#include <memory>
#include <string>

#include "job/isolation/network/network_namespace.h"
#include "support/os/process.h"

namespace heddle::isolation {

/// The network of an untrusted job's sandbox. slirp4netns connects it to the outside.
class SandboxNetwork {
 public:
  /// Throws `IsolationUnavailable`.
  SandboxNetwork();

  [[nodiscard]] NetworkNamespace& space() { return *namespace_; }
  /// Returns the command that runs `command` in this network.
  [[nodiscard]] Command around(Command command) const;
  /// Returns the machine's /etc/resolv.conf, with a name server that this network can reach.
  [[nodiscard]] static std::string resolv_conf();

 private:
  /// Reaps a process that ends by itself, as bubblewrap and slirp4netns do when their sockets
  /// close.
  struct Child {
    pid_t pid = 0;

    Child() = default;
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();
  };

  void start_holder();
  void start_slirp(const std::string& program);

  Child bubblewrap_;
  Child slirp_;
  Fd slirp_link_;
  std::unique_ptr<NetworkNamespace> namespace_;
  pid_t holder_pid_ = 0;
};

}  // namespace heddle::isolation
