#pragma once

#include <functional>
#include <string>

#include "protocol/gpus.h"

namespace heddle::plan {

/// What a job asks of the machine that runs it.
struct Demand {
  /// The labels of `runs-on`. A runner group counts as a label.
  Strings labels;
  /// The container's `options`, as far as they ask for GPUs.
  std::string container_options;

  auto operator<=>(const Demand&) const = default;
};

struct Placement {
  /// The first of the hosts that may take the job; empty if no host can.
  std::string host;
  /// Why there is no host, and the setting that would give the job one.
  std::string reason;
  /// The number of GPUs that the job asks for.
  int gpus = 0;
  /// The GPUs that the job is to lease on the host.
  protocol::GpuRequest lease;
  /// What `-P` says: the image to run the job in, or that the job runs directly on the host.
  std::string image;
  bool unconfined = false;
  /// A note that is shown when the job starts.
  std::string note;
};

/// Chooses a job's host. It must give the same answer for the same demand, and have no side effect.
using Placer = std::function<Placement(const Demand&)>;

}  // namespace heddle::plan
