#include "hosts/slurm/allocation.h"

#include <poll.h>

#include <algorithm>

#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/base/units.h"

namespace heddle::hosts {

Allocation Allocation::make(protocol::Access access, std::string_view job_id,
                            std::string_view token) {
  std::string name = "heddle-";
  for (const char c : job_id.substr(0, 24)) name += is_alphanumeric(c) ? c : '-';
  Allocation allocation{std::move(access), cat(name, '-', token.substr(0, 12))};
  if (auto settings = get_variable("SLURM_CONF"); !settings.empty())
    allocation.variables["SLURM_CONF"] = std::move(settings);
  return allocation;
}

// Requests that Slurm has refused stay listed for a while, under the same name.
Allocation::Status Allocation::query() const {
  Status found;
  const auto rank = [](const Status& each) {
    return std::pair(each.is_in_queue(), parse_unsigned(each.id));
  };
  for (const auto& row : cluster().table(
           {"squeue", "--me", "--all", "--states=all", "--name=" + name}, "|%i|%T|%r")) {
    const Status each{printable(row[0]), printable(row[1]), printable(row[2])};
    if (!has(withdrawn, each.id) && (found.id.empty() || rank(each) > rank(found))) found = each;
  }
  return found;
}

bool Allocation::Status::is_in_queue() const {
  return !id.empty() &&
         !among(state,
                "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED "
                "TIMEOUT");
}

Allocation::Status Allocation::status() const {
  try {
    return query();
  } catch (const Error&) {
    return {};
  }
}

void Allocation::remove() const {
  const Instant deadline = now() + kCompletingSeconds;
  for (int pause_ms = 20;; pause_ms = std::min(pause_ms * 2, 1000)) {
    const auto found = query();
    if (!found.is_in_queue()) return;
    if (now() >= deadline) throw Error(cat("job ", found.id, " is still ", found.state));
    try {
      if (found.state != "COMPLETING") cluster().ask({"scancel", found.id});
    } catch (const Error&) {
      if (query().state == found.state) throw;
    }
    ::poll(nullptr, 0, pause_ms);
  }
}

}  // namespace heddle::hosts
