#pragma once

#include <memory>
#include <string>

#include "gpu/devices/detection.h"
#include "gpu/devices/probe.h"

// AMD's GPUs, through the files of the kernel's KFD and DRM drivers.
namespace heddle::gpu {

/// A partitioned card is listed as its partitions.
[[nodiscard]] Detection detect_amd();
[[nodiscard]] std::unique_ptr<Probe> open_amd_probe(const Gpu& gpu);

/// `/sys/class/kfd/kfd`, or `$HEDDLE_KFD_DIR`.
[[nodiscard]] std::string kfd_folder();
/// The DRM driver's folder for a GPU: `/sys/class/drm/renderD128/device`.
[[nodiscard]] std::string drm_folder(const Gpu& gpu);

}  // namespace heddle::gpu
