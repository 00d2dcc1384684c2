#pragma once

#include <functional>
#include <string>

#include "base/text.h"

namespace heddle::plan {

/// What a job asks of the machine that runs it.
struct Demand {
  /// From `runs-on`; a runner group counts as a label.
  Strings labels;
  /// `container` or `services` with its place in the file, if the job has either.
  std::string container_key;
};

struct Placement {
  /// Empty if no host can take the job.
  std::string host;
  /// Why there is no host, and the setting that would give it one.
  std::string reason;
  /// How many GPUs it asks for.
  int gpus = 0;
};

/// Must give the same answer for the same demand, and touch nothing.
using Placer = std::function<Placement(const Demand&)>;

}  // namespace heddle::plan
