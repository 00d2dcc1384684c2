#include "gpu/lease/slot.h"

#include <utility>

#include "support/base/digest.h"
#include "support/base/units.h"
#include "support/os/environment.h"
#include "support/os/machine.h"

namespace heddle::lease {
namespace {

std::string lack(const std::optional<Capacity>& capacity, std::size_t needed, std::string_view what,
                 std::string_view setting) {
  if (!capacity || capacity->available >= needed) return {};
  return cat("waiting for ", what, ": less than ", format_bytes(needed), " is free (", setting,
             "), and other jobs are running");
}

}  // namespace

// A run that is started inside a job counts its slots under a separate name. Otherwise it would
// wait for the job that it runs in.
Slot::Slot(const LockFolder& folder, protocol::SlotRule rule)
    : folder_(folder),
      rule_(std::move(rule)),
      name_(trim("slots " + get_variable("HEDDLE_JOB"))),
      run_name_("run " + rule_.run) {}

std::string Slot::shortage() const {
  if (has_begun_) return {};
  auto memory = lack(memory_capacity(), rule_.min_free_memory, "memory", "min-free-memory");
  if (!memory.empty()) return memory;
  return lack(disk_capacity(rule_.work_dir), rule_.min_free_disk,
              "disk space in " + printable(rule_.work_dir), "min-free-disk");
}

bool Slot::is_run_full() const {
  return rule_.run_slots > 0 && folder_.holders(run_name_) >= rule_.run_slots;
}

// The id is a hash because every user can read it in the ticket, and a shortage names a path.
std::string Slot::name_of_own_obstacle(const std::string& shortage) const {
  return to_hex(sha256(is_run_full() ? run_name_ : name_ + shortage)).substr(0, 16);
}

std::string Slot::counts() const {
  return cat(folder_.holders(name_), ' ', folder_.holders(run_name_));
}

std::string Slot::own_obstacle(const std::string& shortage) const {
  if (held_) return {};
  if (is_run_full()) return cat("waiting for a slot: --concurrent-jobs is ", rule_.run_slots);
  return shortage.empty() || folder_.holders(name_) == 0 ? "" : shortage;
}

std::string Slot::obstacle(const Turn& turn) const {
  const auto running = folder_.holders(name_);
  const auto ahead = turn.ahead_for_slot;
  if (held_ || running + ahead < turn.slot_limit) return {};
  return cat("waiting for a slot: this machine has ", count_of(turn.slot_limit, "slot"), ", and ",
             count_of(running, "job"), " running",
             ahead == 0 ? "" : cat(", with ", ahead, " more ahead in the queue"));
}

void Slot::take() {
  folder_.hold(name_);
  folder_.hold(run_name_);
  held_ = true;
}

void Slot::release() noexcept {
  if (!std::exchange(held_, false)) return;
  folder_.drop(name_);
  folder_.drop(run_name_);
  folder_.notify();
}

}  // namespace heddle::lease
