#pragma once

#include <sys/types.h>

#include <string>

#include "base/environment.h"
#include "base/fd.h"
#include "protocol/channel.h"

namespace heddle::fleet {

/// A worker process on this machine: this same executable, in a session of its own so that the
/// terminal's Ctrl-C reaches only the coordinator.
class LocalWorker {
 public:
  /// `token` is that of the job which it will get. Throws `Error`.
  LocalWorker(const StringMap& environment, std::string token);

  [[nodiscard]] protocol::Channel& channel() { return channel_; }
  [[nodiscard]] pid_t pid() const { return pid_; }

  /// For a worker that no longer answers. Not after `reap`.
  void kill() const;
  /// Once its channel has ended. Returns its exit code, and removes what a crash would leave.
  int reap();

 private:
  Fd socket_;
  pid_t pid_ = 0;
  protocol::Channel channel_{-1, -1};
  std::string token_;
};

}  // namespace heddle::fleet
