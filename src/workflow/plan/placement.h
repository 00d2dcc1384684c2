#pragma once

#include <functional>
#include <string>

#include "protocol/gpus.h"

namespace heddle::plan {

/// What a job asks of the machine that runs it.
struct Demand {
  /// From `runs-on`; a runner group counts as a label.
  Strings labels;
  /// The container's `options`, as far as they ask for GPUs.
  std::string container_options;

  auto operator<=>(const Demand&) const = default;
};

struct Placement {
  /// Empty if no host can take the job. Before it starts, the first of those that may.
  std::string host;
  /// Why there is no host, and the setting that would give it one.
  std::string reason;
  /// How many GPUs it asks for.
  int gpus = 0;
  /// What it is to lease there.
  protocol::GpuRequest lease;
  /// From `-P`: an image to run it in, or that it is to run directly on the host.
  std::string image;
  bool unconfined = false;
  /// For the user, when the job starts.
  std::string note;
};

/// Must give the same answer for the same demand, and touch nothing.
using Placer = std::function<Placement(const Demand&)>;

}  // namespace heddle::plan
