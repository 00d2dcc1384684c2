#include "hosts/slurm/allocation.h"

#include <poll.h>

#include <algorithm>

#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/base/units.h"

namespace heddle::hosts {
namespace {

/// How long a job may take to leave the queue once it has been ended: twice Slurm's `KillWait`.
constexpr double kCompletingSeconds = 60;

/// With a grace time, a job that is being preempted gets its TERM while it still counts as running.
bool is_being_preempted(const Allocation& allocation, const std::string& id) {
  try {
    return std::ranges::any_of(
        words(allocation.cluster().ask({"scontrol", "show", "job", id}), " \n"),
        [](const std::string& word) {
          return word.starts_with("PreemptTime=") && word != "PreemptTime=None";
        });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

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

Allocation::End Allocation::end(const std::function<std::string()>& hang_up) const {
  auto found = status();
  if (found.state == "RUNNING")
    return is_being_preempted(*this, found.id) ? End::preempted : End::none;
  const auto error_output = hang_up();
  for (const Instant deadline = now() + kCompletingSeconds;
       found.state == "COMPLETING" && now() < deadline; found = status())
    ::poll(nullptr, 0, 250);
  const auto says = [&](std::string_view state, std::string_view phrase) {
    return found.state == state || contains(error_output, phrase);
  };
  if (says("PREEMPTED", "DUE TO PREEMPTION")) return End::preempted;
  if (says("NODE_FAIL", "DUE TO NODE FAILURE")) return End::node_failed;
  if (says("TIMEOUT", "DUE TO TIME LIMIT")) return End::time_limit;
  // Slurm 23.02 changed the spelling.
  if (says("OUT_OF_MEMORY", "oom_kill") || contains(error_output, "oom-kill"))
    return End::out_of_memory;
  return found.state == "CANCELLED" ? End::cancelled : End::none;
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
