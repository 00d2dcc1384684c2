#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "hosts/file_transfer/requests.h"
#include "hosts/file_transfer/stream.h"
#include "protocol/job_spec.h"
#include "storage/store.h"

namespace heddle::file_transfer {

/// How a worker on another host gets what lies with the coordinator. It hands one end of a new
/// socket to its remote agent for each request. Any thread may use it. Methods throw `Error`.
class FileClient {
 public:
  /// What lets a cancel end the work. `pause` sleeps for a moment.
  struct WaitHooks {
    Runner run;
    Stream::Wait wait;
    std::function<void()> pause;
  };

  FileClient(int socket, const protocol::JobSpec& spec) : socket_(socket), spec_(spec) {}

  [[nodiscard]] Stream open(const Request& request, Stream::Wait wait = nullptr) const;

  /// Puts the files of an action at `folder`. Each commit travels to a host once.
  void fetch_action(const std::string& repository, const std::string& ref,
                    const std::string& folder, const Stream::Wait& wait) const;
  /// Its objects pass through this host's mirror, so only new ones travel.
  [[nodiscard]] std::unique_ptr<git::Source> source(Origin origin, WaitHooks wait_hooks) const;
  [[nodiscard]] std::unique_ptr<storage::ArtifactStore> artifacts() const;

 private:
  int socket_;
  const protocol::JobSpec& spec_;
  mutable std::mutex mutex_;
};

}  // namespace heddle::file_transfer
