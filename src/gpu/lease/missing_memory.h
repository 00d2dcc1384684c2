#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "gpu/devices/probe.h"
#include "gpu/lease/quarantine.h"

// Handles GPU memory that is still in use after the processes that allocated it have ended. Drivers
// free memory late, so heddle waits for as long as the amount keeps falling. A quarantine for
// missing memory ends when the memory is back.
namespace heddle::lease {

/// `await_memory` explains its wait with this text, followed by the GPU's id.
constexpr std::string_view kMemoryWait = "waiting for the driver to free the memory of ";

/// Returns how much missing memory is tolerated. Drivers keep a little after the first use, and a
/// desktop's usage varies.
[[nodiscard]] std::size_t memory_tolerance(const gpu::Occupancy& now);

/// Returns a warning if much of the GPU's memory belongs to processes that heddle cannot see.
/// Otherwise returns an empty string.
[[nodiscard]] std::string unseen_work_warning(const gpu::Gpu& gpu, const gpu::Occupancy& occupancy);

/// Returns a quarantine verdict if `now.unowned_memory()` is well above `before`, its value when
/// the lease began.
[[nodiscard]] std::optional<Verdict> missing_memory(const gpu::Gpu& gpu,
                                                    std::optional<std::size_t> before,
                                                    const gpu::Occupancy& now);

/// Waits while memory is missing and may still come back, for some minutes at most. Returns a
/// quarantine verdict if the memory has not come back. `explain` is called once if the wait is long
/// enough to be noticed.
[[nodiscard]] std::optional<Verdict> await_memory(const gpu::Gpu& gpu, gpu::Probe& probe,
                                                  std::optional<std::size_t> before,
                                                  const std::function<bool()>& give_up,
                                                  const std::function<void(std::string)>& explain);

enum class MemoryState : std::uint8_t { back, returning, lost };

/// Returns the state of the missing memory. `verdict.is_for_memory()` must be true.
[[nodiscard]] MemoryState memory_state(const Verdict& verdict, const gpu::Gpu& gpu,
                                       const gpu::Occupancy& now);
/// Returns `verdict` with the new amount of missing memory, or nothing if that amount has not
/// fallen.
[[nodiscard]] std::optional<Verdict> with_progress(Verdict verdict, const gpu::Occupancy& now);

/// Returns the result of `read_quarantine` without the `gpus` whose memory is back or is coming
/// back. Writes nothing, and asks a driver only about a GPU that is quarantined for missing memory.
[[nodiscard]] Quarantine quarantine_in_force(const gpu::Gpus& gpus);

}  // namespace heddle::lease
