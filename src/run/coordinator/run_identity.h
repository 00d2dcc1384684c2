#pragma once

#include <string>

#include "protocol/job_spec.h"
#include "support/base/digest.h"

namespace heddle::run {

/// What marks a run's files, processes and instances as its own.
struct RunIdentity {
  /// The folder of the run's journal.
  std::string folder;
  /// The launcher, which cleans up if the coordinator dies.
  protocol::Owner owner;
  /// The token tells this run from any other, on every host.
  std::string token = random_token();

  /// Returns the folder for the artifacts of one of the run's workflows.
  [[nodiscard]] std::string artifacts_folder(std::size_t invocation) const {
    return cat(folder, "/artifacts", invocation == 0 ? "" : cat('-', invocation + 1));
  }
};

}  // namespace heddle::run
