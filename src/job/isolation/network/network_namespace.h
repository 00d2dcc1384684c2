#pragma once

#include <sys/types.h>

#include <mutex>
#include <string>

#include "support/base/text.h"
#include "support/os/fd.h"

// An untrusted job's processes join a network namespace in which they have no capability. It is
// held by `heddle network`, which has one there, runs nothing of the job's, and answers the worker.
namespace heddle::isolation {

/// The worker's end. The holder ends when this is destroyed. Methods throw `Error`.
class NetworkNamespace {
 public:
  explicit NetworkNamespace(Fd holder) : holder_(std::move(holder)) {}

  /// As the holder itself knows it, so of no use if that is in a container.
  [[nodiscard]] pid_t holder_pid();
  /// See host_routes.h. Call it once the namespace has its interfaces.
  void block_host_addresses();
  /// An IPv4 socket of `type` that belongs to the namespace and does not block. Any thread may ask.
  [[nodiscard]] Fd open_socket(int type);

 private:
  int ask(char request, Fd* passed = nullptr);

  std::mutex mutex_;
  Fd holder_;
};

/// The roles of `heddle network`:
///
///     hold SOCKET [NAME-SERVER...]      Answers at SOCKET, or on standard input if that is empty.
///     join PID RESOLV-CONF COMMAND...   Becomes COMMAND, in the network of that process.
///
/// Unless RESOLV-CONF is empty, COMMAND sees that file as /etc/resolv.conf. It is an untrusted
/// job's, so it also loses the kernel's keyrings.
int serve_network_role(const Strings& arguments);

}  // namespace heddle::isolation
