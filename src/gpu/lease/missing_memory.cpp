#include "gpu/lease/missing_memory.h"

#include <poll.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::lease {
namespace {

/// The smallest drop in missing memory that counts as progress; less is noise. The threshold also
/// limits how often a wait can be extended.
constexpr std::size_t kLeastFall = 64 * kMebibyte;
/// The longest time that a holder waits for memory. The holder then releases the GPU, and the next
/// claim for it goes on waiting.
constexpr double kMostHolderSeconds = 5 * 60;
constexpr double kSecondsUntilExplained = 1;
constexpr int kMemoryPollMilliseconds = 20;

/// Returns for how many seconds the missing memory may stay the same before it counts as lost.
/// NVIDIA's driver frees a process's memory as the process exits. AMD's driver frees it in the
/// background, and wipes it first.
double stall_seconds(const gpu::Gpu& gpu) {
  return gpu.vendor == gpu::kAmd ? 60 : 5;
}

std::string missing_memory_reason(std::size_t bytes) {
  return cat(format_bytes(bytes), kMemoryIsMissing);
}

/// Judges a verdict from heddle's first release. Such a verdict has no figure except the one in its
/// reason, and may concern a GPU on which missing memory cannot be measured.
bool is_back_by_reason(const Verdict& verdict, const gpu::Occupancy& now) {
  const auto unowned = now.unowned_memory();
  if (!unowned) return now.memory_used.has_value();
  return *unowned <= std::max(512 * kMebibyte, verdict.bytes_in_reason().value_or(0) / 2);
}

}  // namespace

std::size_t memory_tolerance(const gpu::Occupancy& now) {
  const bool has_desktop = !std::ranges::all_of(now.clients, &gpu::Client::computes);
  return (has_desktop ? 512 : 256) * kMebibyte;
}

std::string unseen_work_warning(const gpu::Gpu& gpu, const gpu::Occupancy& occupancy) {
  const auto bytes = occupancy.unlisted_memory().value_or(0);
  if (occupancy.why_unseen.empty() || !occupancy.accounts_for_memory || bytes < 1024 * kMebibyte)
    return {};
  return cat(
      printable(gpu.id), " had ", format_bytes(bytes),
      " in use that no visible process owns, so other work may share it: ", occupancy.why_unseen);
}

std::optional<Verdict> missing_memory(const gpu::Gpu& gpu, std::optional<std::size_t> before,
                                      const gpu::Occupancy& now) {
  const auto after = now.unowned_memory();
  if (!before || !after || *after <= *before + memory_tolerance(now)) return std::nullopt;
  return Verdict{.gpu = gpu.id,
                 .reason = missing_memory_reason(*after - *before),
                 .memory = MemoryFigures{*before, *after, wall_time()}};
}

std::optional<Verdict> await_memory(const gpu::Gpu& gpu, gpu::Probe& probe,
                                    std::optional<std::size_t> before,
                                    const std::function<bool()>& give_up,
                                    const std::function<void(std::string)>& explain) {
  const Instant start = now();
  auto first = missing_memory(gpu, before, probe.occupancy());
  if (!first) return std::nullopt;
  auto verdict = std::move(*first);
  for (bool explained = false; now() < start + kMostHolderSeconds && !give_up();) {
    ::poll(nullptr, 0, kMemoryPollMilliseconds);
    const auto occupancy = probe.occupancy();
    if (!missing_memory(gpu, before, occupancy)) return std::nullopt;
    verdict = with_progress(verdict, occupancy).value_or(verdict);
    if (memory_state(verdict, gpu, occupancy) == MemoryState::lost) break;
    if (explain && now() >= start + kSecondsUntilExplained && !std::exchange(explained, true))
      explain(cat(kMemoryWait, printable(gpu.id)));
  }
  return verdict;
}

MemoryState memory_state(const Verdict& verdict, const gpu::Gpu& gpu, const gpu::Occupancy& now) {
  if (!verdict.memory)
    return is_back_by_reason(verdict, now) ? MemoryState::back : MemoryState::lost;
  const auto unlisted = now.unlisted_memory();
  if (unlisted && *unlisted <= verdict.memory->before + memory_tolerance(now))
    return MemoryState::back;
  // The clock may have been set back.
  const bool fell_lately = std::abs(wall_time() - verdict.memory->fell_at) < stall_seconds(gpu);
  return fell_lately || with_progress(verdict, now) ? MemoryState::returning : MemoryState::lost;
}

std::optional<Verdict> with_progress(Verdict verdict, const gpu::Occupancy& now) {
  const auto unlisted = now.unlisted_memory();
  if (!verdict.memory || !unlisted || *unlisted + kLeastFall > verdict.memory->after)
    return std::nullopt;
  verdict.memory->after = *unlisted;
  verdict.memory->fell_at = wall_time();
  verdict.reason = missing_memory_reason(*unlisted - std::min(*unlisted, verdict.memory->before));
  return verdict;
}

Quarantine quarantine_in_force(const gpu::Gpus& gpus) {
  auto quarantined = read_quarantine();
  for (const auto& gpu : gpus) {
    const auto found = quarantined.find(gpu.id);
    if (found == quarantined.end() || !found->second.is_for_memory()) continue;
    try {
      if (memory_state(found->second, gpu, gpu::open_probe(gpu)->occupancy()) != MemoryState::lost)
        quarantined.erase(found);
    } catch (const Error&) {
      continue;  // a driver that does not answer is no reason to lift the quarantine
    }
  }
  return quarantined;
}

}  // namespace heddle::lease
