#pragma once

#include <cstddef>
#include <string>

#include "gpu/lease/queue.h"
#include "protocol/gpus.h"

namespace heddle::lease {

/// The right to run one job on this machine. Slots are counted across all runs, and a `Claim` takes
/// them.
class Slot {
 public:
  Slot(const LockFolder& folder, protocol::SlotRule rule);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() { release(); }

  /// Returns the name under which the machine's slots are held in the lock folder.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t limit() const { return rule_.machine_slots; }
  /// Returns a message if free memory or disk space is too low, and otherwise an empty string. This
  /// can hang on a network file system, so do not call it under a `Guard`.
  [[nodiscard]] std::string shortage() const;
  /// Returns why this job must wait even though other jobs on the machine need not, or an empty
  /// string. A `shortage` does not hold back a job that has begun, or any job on an idle machine.
  [[nodiscard]] std::string own_obstacle(const std::string& shortage) const;
  /// Returns an id that two jobs share only if they have the same `own_obstacle`.
  [[nodiscard]] std::string name_of_own_obstacle(const std::string& shortage) const;
  /// Returns, as text, how many of the machine's slots and of the run's slots are taken.
  [[nodiscard]] std::string counts() const;
  /// Returns why the machine has no slot for this job, or an empty string if it has one.
  [[nodiscard]] std::string obstacle(const Turn& turn) const;
  /// Records that the job's steps are about to start. Downloads before a lease do not count as the
  /// job's beginning.
  void begin() { has_begun_ = true; }
  [[nodiscard]] bool has_begun() const { return has_begun_; }

  /// Takes the slot. The caller must have the folder's `Guard`.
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

}  // namespace heddle::lease
