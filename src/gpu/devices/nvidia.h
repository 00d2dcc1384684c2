#pragma once

#include <memory>

#include "gpu/devices/detection.h"
#include "gpu/devices/probe.h"

// Finds and probes NVIDIA GPUs through NVML.
namespace heddle::gpu {

/// Lists the NVIDIA GPUs. A card in MIG mode is listed as its MIG devices.
[[nodiscard]] Detection detect_nvidia();
[[nodiscard]] std::unique_ptr<Probe> open_nvidia_probe(const Gpu& gpu);

/// Returns whether the kernel driver is loaded. Unlike `detect_nvidia`, this does not wake a
/// sleeping card, which can take seconds.
[[nodiscard]] bool has_nvidia_driver();
[[nodiscard]] bool nvml_is_installed();

}  // namespace heddle::gpu
