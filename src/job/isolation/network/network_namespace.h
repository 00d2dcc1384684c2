#pragma once

#include <sys/types.h>

#include <mutex>
#include <string>

#include "support/base/text.h"
#include "support/os/fd.h"

// An untrusted job's processes join a network namespace in which they have no capability. The
// holder, `heddle network`, has one there, runs nothing of the job's, and answers the job
// supervisor.
namespace heddle::isolation {

/// The job supervisor's connection to the holder, which ends with this object. Methods throw
/// `Error`.
class NetworkNamespace {
 public:
  explicit NetworkNamespace(Fd holder) : holder_(std::move(holder)) {}

  /// Returns the pid in the holder's own namespace, which is of no use if that is a container's.
  [[nodiscard]] pid_t holder_pid();
  /// Has the holder apply host_routes.h. Call this once the namespace has its interfaces.
  void block_host_addresses();
  /// Returns a non-blocking IPv4 socket of `type` in the namespace. Any thread may call this.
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
/// Unless RESOLV-CONF is empty, COMMAND sees that file as /etc/resolv.conf. COMMAND belongs to an
/// untrusted job, so it also loses the kernel's keyrings.
int serve_network_role(const Strings& arguments);

}  // namespace heddle::isolation
