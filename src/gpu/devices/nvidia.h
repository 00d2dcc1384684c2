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

enum class XidAction : std::uint8_t { ignore, warn, quarantine };

/// Returns the action for an Xid, which is the number of an error that the driver reports. The
/// action follows NVIDIA's catalogue, unless `settings` list the Xid.
[[nodiscard]] XidAction action_for_xid(std::size_t xid, const protocol::XidSettings& settings);

}  // namespace heddle::gpu
