#pragma once

#include <functional>
#include <string>

#include "gpu/devices/gpu_requirement.h"
#include "support/os/environment.h"

namespace heddle::lease {

/// Runs the `health-check` setting, which is a program or a shell command, with only `gpu` visible.
/// Returns why the GPU must be quarantined, or an empty string. Throws `Error` if `give_up`
/// interrupts the check, because that says nothing about the GPU.
[[nodiscard]] std::string run_health_check(const protocol::GpuRequest& request, const gpu::Gpu& gpu,
                                           StringMap environment,
                                           const std::function<bool()>& give_up);

}  // namespace heddle::lease
