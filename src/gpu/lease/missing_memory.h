#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "gpu/devices/probe.h"
#include "gpu/lease/quarantine.h"

// GPU memory that is still in use after the processes that took it have ended. Drivers free it
// late, so it is waited for while the figure falls, and its quarantine ends when it is back.
namespace heddle::lease {

/// Where much memory belongs to processes that heddle cannot see, a warning; else empty.
[[nodiscard]] std::string unseen_work_warning(const gpu::Gpu& gpu, const gpu::Occupancy& occupancy);

/// A quarantine for memory, if `unowned_memory` is well above what it was `before` a lease.
[[nodiscard]] std::optional<Verdict> missing_memory(const gpu::Gpu& gpu,
                                                    std::optional<std::size_t> before,
                                                    const gpu::Occupancy& now);

/// Waits while memory is missing and may still come back, for some minutes at most. Gives the
/// quarantine if it has not. `explain` is called once if the wait is long enough to be noticed.
[[nodiscard]] std::optional<Verdict> await_memory(const gpu::Gpu& gpu, gpu::Probe& probe,
                                                  std::optional<std::size_t> before,
                                                  const std::function<bool()>& give_up,
                                                  const std::function<void(std::string)>& explain);

enum class MemoryState : std::uint8_t { back, returning, lost };

/// For a verdict that `is_for_memory`.
[[nodiscard]] MemoryState memory_state(const Verdict& verdict, const gpu::Gpu& gpu,
                                       const gpu::Occupancy& now);
/// The verdict with a new figure, if that has fallen since.
[[nodiscard]] std::optional<Verdict> with_progress(Verdict verdict, const gpu::Occupancy& now);

/// `read_quarantine`, without those of `gpus` whose memory is back or on its way. It writes
/// nothing, and asks a driver only about a GPU that is quarantined for memory.
[[nodiscard]] Quarantine quarantine_in_force(const gpu::Gpus& gpus);

}  // namespace heddle::lease
