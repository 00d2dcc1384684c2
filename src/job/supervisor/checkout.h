#pragma once

#include <string>

#include "hosts/file_transfer/file_client.h"
#include "job/log/job_log.h"
#include "protocol/job_spec.h"
#include "protocol/supervisor_requests.h"
#include "support/os/process.h"

namespace heddle::job {

struct CheckoutOrder {
  const protocol::JobSpec& spec;
  const protocol::CheckOut& request;
  /// Where to make it. Nothing is there yet.
  std::string folder;
  /// For a key.
  std::string private_folder;
  file_transfer::FileClient::WaitHooks wait_hooks;
  /// Null on the coordinator's machine.
  const file_transfer::FileClient* line;
  JobLog& log;

  [[nodiscard]] std::string input(std::string_view name, std::string_view fallback = {}) const;
  [[nodiscard]] bool flag(std::string_view name, bool fallback) const;
};

/// The git work of `actions/checkout`, with the user's own git, run by `wait_hooks`. The repository
/// under test comes from the user's own, so it needs no network. The result is an ordinary
/// repository that depends on nothing outside it. Returns `ref` and `commit`, or throws `Error`.
[[nodiscard]] StringMap check_out(const CheckoutOrder& order);

}  // namespace heddle::job
