#include "remote/slurm_job.h"

#include <algorithm>
#include <cmath>

#include "base/process_tree.h"
#include "protocol/messages.h"

namespace heddle::remote {

// The longer it has waited, the less often the cluster is asked.
Instant SlurmJob::follow_queue(Connection& connection) {
  constexpr double kLongestPause = 60;
  if (connection.has_answered()) return kNever;
  if (now() < look_at_) return look_at_;
  const auto status = allocation_.status();
  const double pause = std::clamp((now() - queued_at_) / 2, kFirstLook, kLongestPause);
  look_at_ = now() + pause;
  // A local srun gives up by itself if the cluster does not answer; a hanging ssh does not.
  const bool waits = status.id.empty() ? allocation_.access.ssh.empty()
                                       : status.state != "RUNNING" || status.reason == "Prolog";
  if (waits) connection.allow(pause);
  if (!among(status.state, "PENDING CONFIGURING")) return look_at_;
  auto reason =
      cat("waiting in the queue of ", printable(allocation_.access.name), " as Slurm job ",
          status.id, ": ", status.state == "PENDING" ? status.reason : "its node is booting");
  if (reason != std::exchange(reason_, reason)) {
    coordinator_.send(protocol::FrameType::event,
                      protocol::serialize(protocol::JobWaiting{reason}));
    coordinator_.flush();
  }
  return look_at_;
}

void SlurmJob::leave_queue() {
  if (std::exchange(reason_, "").empty()) return;
  coordinator_.send(
      protocol::FrameType::event,
      protocol::serialize(protocol::JobWaited{std::round((now() - queued_at_) * 1000) / 1000}));
}

std::optional<Lost> SlurmJob::explain_end(Connection& connection) const {
  using End = Allocation::End;
  const auto on = printable(allocation_.access.name) + ": ";
  const auto hang_up = [&] {
    connection.close(kGraceSeconds);
    return connection.all_complaints();
  };
  switch (allocation_.end(hang_up)) {
    case End::preempted:
      return Lost{on + "Slurm preempted the job", true, true};
    case End::node_failed:
      return Lost{on + "Slurm ended the job after a node failure", true, true};
    case End::time_limit:
      return Lost{on + "Slurm ended the job at its time limit", true, false, true};
    case End::out_of_memory:
      return Lost{on + "the job ran out of the memory that Slurm gave it; add --mem to slurm.args",
                  true};
    case End::cancelled:
      return Lost{on + "the job was cancelled in Slurm, and not by this run", true};
    default:
      return std::nullopt;
  }
}

}  // namespace heddle::remote
