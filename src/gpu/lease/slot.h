#pragma once

#include <cstddef>
#include <string>

#include "gpu/lease/queue.h"
#include "protocol/gpus.h"

namespace heddle::lease {

/// One job's share of the machine, counted across all runs. A `Claim` takes it.
class Slot {
 public:
  Slot(const LockFolder& folder, protocol::SlotRule rule);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() { release(); }

  /// What the machine's slots are held by.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t limit() const { return rule_.machine_slots; }
  /// What is short of memory and disk; empty if nothing. This can hang on a network file system, so
  /// it is not asked under a guard.
  [[nodiscard]] std::string shortage() const;
  /// Why this job must wait, though others of the machine need not; empty if it need not. A
  /// `shortage` holds back no job that has begun, and none on an idle machine.
  [[nodiscard]] std::string own_obstacle(const std::string& shortage) const;
  /// The same for two jobs only if one's `own_obstacle` is the other's too.
  [[nodiscard]] std::string name_of_own_obstacle(const std::string& shortage) const;
  /// How many slots are taken, of the machine's and of the run's, as text.
  [[nodiscard]] std::string counts() const;
  /// Why the machine has no slot for it; empty if it has.
  [[nodiscard]] std::string obstacle(const Turn& turn) const;
  /// The job's steps are about to start. Downloads before a lease do not count as a beginning.
  void begin() { has_begun_ = true; }
  [[nodiscard]] bool has_begun() const { return has_begun_; }

  /// Under a guard.
  void take();
  void release() noexcept;

 private:
  [[nodiscard]] bool is_run_full() const;

  const LockFolder& folder_;
  protocol::SlotRule rule_;
  std::string name_;
  std::string run_name_;
  bool held_ = false;
  bool has_begun_ = false;
};

/// The default of `min-free-memory`, for a machine with this much in all.
[[nodiscard]] std::size_t default_min_free_memory(std::size_t total);
constexpr std::size_t kDefaultMinFreeDisk = std::size_t{1} << 30U;

}  // namespace heddle::lease
