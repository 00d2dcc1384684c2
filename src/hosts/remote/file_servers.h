#pragma once

#include <sys/types.h>

#include <vector>

#include "hosts/file_transfer/file_server.h"
#include "support/os/fd.h"

namespace heddle::hosts {

/// The processes that answer a job's requests.
class FileServers {
 public:
  explicit FileServers(const file_transfer::AllowedFiles& allowed) : allowed_(allowed) {}
  FileServers(const FileServers&) = delete;
  FileServers& operator=(const FileServers&) = delete;
  ~FileServers() { end(); }

  /// Returns the socket for one request. Throws `Error`.
  [[nodiscard]] Fd start();
  void end();

 private:
  const file_transfer::AllowedFiles& allowed_;
  std::vector<pid_t> pids_;
};

}  // namespace heddle::hosts
