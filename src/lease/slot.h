#pragma once

#include <cstddef>
#include <string>

#include "lease/lock_folder.h"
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
  /// Why this job must wait, though others of the machine need not; empty if it need not. Memory
  /// and disk hold back no job that has begun, and none on an idle machine.
  [[nodiscard]] std::string own_obstacle() const;
  /// Why the machine has no slot for it, if `ahead` others get one first; empty if it has.
  [[nodiscard]] std::string obstacle(std::size_t ahead) const;
  [[nodiscard]] bool is_held() const { return held_; }
  [[nodiscard]] bool was_held() const { return was_held_; }

  /// Under a guard.
  void take();
  void release() noexcept;

 private:
  const LockFolder& folder_;
  protocol::SlotRule rule_;
  std::string name_;
  std::string run_name_;
  bool held_ = false;
  bool was_held_ = false;
};

/// The default of `min-free-memory`, for a machine with this much in all.
[[nodiscard]] std::size_t default_min_free_memory(std::size_t total);
constexpr std::size_t kDefaultMinFreeDisk = std::size_t{1} << 30U;

}  // namespace heddle::lease
