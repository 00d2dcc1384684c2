#pragma once

#include <memory>
#include <string>

#include "gpu/devices/detection.h"
#include "gpu/devices/probe.h"

// Finds and probes AMD GPUs by reading the sysfs files of the kernel's KFD and DRM drivers.
namespace heddle::gpu {

/// Lists the AMD GPUs that this process can open. A partitioned card is listed as its partitions.
[[nodiscard]] Detection detect_amd();
[[nodiscard]] std::unique_ptr<Probe> open_amd_probe(const Gpu& gpu);

/// Returns `$HEDDLE_KFD_DIR` if that is set, and otherwise `/sys/class/kfd/kfd`.
[[nodiscard]] std::string kfd_folder();
/// Returns the DRM driver's folder for a GPU, such as `/sys/class/drm/renderD128/device`.
[[nodiscard]] std::string drm_folder(const Gpu& gpu);

}  // namespace heddle::gpu
