#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "base/environment.h"
#include "gpu/probe.h"

// Each returns why a GPU is to be quarantined, or an empty string.
namespace heddle::lease {

/// How long a driver gets to free the memory of processes that have ended.
constexpr double kMemorySeconds = 5;

/// `before` is what `unowned_memory` was when the lease began.
[[nodiscard]] std::string memory_kept(std::optional<std::size_t> before, const gpu::Occupancy& now);

/// Runs the `health-check` setting, a program or a line for the shell, with only `gpu` visible.
/// Throws `Error` if `give_up` ends it, since that says nothing about the GPU.
[[nodiscard]] std::string run_health_check(const protocol::GpuRequest& request, const gpu::Gpu& gpu,
                                           StringMap environment,
                                           const std::function<bool()>& give_up);

}  // namespace heddle::lease
