#pragma once

#include "base/environment.h"
#include "fleet/local_gpus.h"
#include "gpu/labels.h"
#include "plan/placement.h"

namespace heddle::fleet {

/// The machines that jobs can go to: this one.
struct Hosts {
  /// From `-P`: a label in lower case, and an image or "-self-hosted".
  StringMap platforms;
  /// Labels that the owner says this machine has.
  Strings local_labels;
  LocalGpus local_gpus;
  gpu::LabelMeanings meanings;

  [[nodiscard]] plan::Placement place(const plan::Demand& demand) const;
};

}  // namespace heddle::fleet
