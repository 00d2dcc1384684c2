#pragma once

#include <memory>
#include <string>

#include "storage/store.h"
#include "support/os/environment.h"

namespace heddle::actions_api {

/// The cache and artifact service that actions call through `@actions/cache` and
/// `@actions/artifact`. It listens on loopback, from threads of its own, for one job.
class Service {
 public:
  /// Throws `Error`.
  Service(storage::Store& store, const std::string& run_id);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  /// Does not wait for clients.
  ~Service();

  /// What an action's process needs to find it: `ACTIONS_RUNTIME_TOKEN` and the rest.
  [[nodiscard]] StringMap variables() const;
  /// The job's token, which is to be masked.
  [[nodiscard]] std::string token() const;
  /// Why calls have failed since this was last asked, such as a full disk. Clients only log that.
  [[nodiscard]] Strings take_failures();

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace heddle::actions_api
