#pragma once

#include <cstddef>
#include <string>

#include "protocol/gpus.h"

namespace heddle::hosts {

/// What the settings say about a cluster. A cluster is a host that queues jobs itself and owns its
/// GPUs. heddle does not watch its load and takes no lease there, and a cluster that refuses one
/// job may still accept the next.
struct ClusterTraits {
  /// Messages call the cluster's scheduler by this name.
  std::string scheduler;
  /// A run has at most this many jobs there at once, unless the settings give `slots`.
  std::size_t default_slots = 1;
  /// This is true if the settings say that the cluster has GPUs.
  bool declares_gpus = false;
  /// These are the known facts about the GPUs that a job would get. Unknown facts are empty.
  protocol::Gpu gpu;
  /// This clause names the setting that `gpu` comes from, for a job whose labels do not fit.
  std::string gpu_setting;
};

}  // namespace heddle::hosts
