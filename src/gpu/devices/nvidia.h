#pragma once

#include <memory>

#include "gpu/devices/detection.h"
#include "gpu/devices/probe.h"

namespace heddle::gpu {

/// A card in MIG mode is listed as its MIG devices.
[[nodiscard]] Detection detect_nvidia();
[[nodiscard]] std::unique_ptr<Probe> open_nvidia_probe(const Gpu& gpu);

/// Whether the driver is loaded. Unlike `detect_nvidia` this does not wake a sleeping card, which
/// can take seconds.
[[nodiscard]] bool has_nvidia_driver();
[[nodiscard]] bool nvml_is_installed();

}  // namespace heddle::gpu
