#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <string>

#include "support/base/text.h"

namespace heddle::hosts {

constexpr std::size_t kMostGpus = 128;
/// A set of one host's GPUs, by their positions in its inventory.
using GpuSet = std::bitset<kMostGpus>;

/// What the dispatcher knows about how busy one host is.
struct HostLoad {
  enum class State : std::uint8_t {
    unknown,
    /// A report has been asked for, and has not come yet.
    awaited,
    up,
    down,
    /// The host is a cluster or a provider. It grows on demand, so it sends no reports, is never
    /// busy, and is the last resort.
    elastic,
  };

  State state = State::unknown;
  /// The reason why the host is down.
  std::string fault;
  std::size_t slots = 0;

  /// `running` counts this run's jobs on the host, `connecting` those among them that are still
  /// connecting, and `promised` the GPUs that this run's jobs are about to lease.
  std::size_t running = 0;
  std::size_t connecting = 0;
  std::size_t promised = 0;

  /// `jobs`, `leased` and `quarantined` come from the host's last report, and cover all runs.
  std::size_t jobs = 0;
  GpuSet leased;
  Strings quarantined;
  /// Whether a job had to wait for GPUs on the host, although they seemed free.
  bool stalled = false;

  [[nodiscard]] bool is_elastic() const { return state == State::elastic; }

  /// Returns whether this run may send another job to the host.
  [[nodiscard]] bool has_room() const {
    // By default sshd drops connections when more than ten have yet to log in.
    constexpr std::size_t kMostConnecting = 4;
    return running < slots && connecting < kMostConnecting;
  }

  /// Returns whether the `usable` GPUs are enough for those promised and for `count` more.
  [[nodiscard]] bool has_free_gpus(const GpuSet& usable, std::size_t count) const {
    return (usable & ~leased).count() >= promised + count;
  }

  /// Returns whether a job that leases `count` of the `usable` GPUs would start at once.
  [[nodiscard]] bool is_free_for(const GpuSet& usable, std::size_t count) const {
    return jobs < slots && (count == 0 || (!stalled && has_free_gpus(usable, count)));
  }

  [[nodiscard]] double jobs_per_slot() const {
    return static_cast<double>(std::max(jobs, running)) / static_cast<double>(slots);
  }
};

}  // namespace heddle::hosts
