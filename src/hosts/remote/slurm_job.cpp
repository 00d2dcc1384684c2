#include "hosts/remote/slurm_job.h"

#include <algorithm>
#include <cmath>

#include "support/base/units.h"
#include "support/os/process_tree.h"

namespace heddle::hosts {
namespace {

using Prospect = SlurmReason::Ends;

/// As long as GitHub lets a job wait for a self-hosted runner.
constexpr double kLongestDoubt = 24 * 3600;
/// Slurm looks at a pending job's reason again about once a minute.
constexpr double kStaleReasonSeconds = 180;
/// `srun` tries for about a minute to get a job into a full queue.
constexpr double kSubmitTimeouts = 4;

/// All that `srun` has complained of, since a site's plugin may explain itself in several lines.
std::string words_of_srun(const HostConnection& connection) {
  Strings lines;
  for (const auto& line : words(connection.all_complaints(), "\r\n"))
    lines.emplace_back(without_prefix(without_prefix(line, "srun: "), "error: "));
  const auto text = join(lines, "; ");
  return printable(text.substr(text.size() - std::min<std::size_t>(text.size(), 600)));
}

}  // namespace

SlurmJob::SlurmJob(Allocation allocation, const gpu::GpuRequirement& gpus, double seconds,
                   std::string holder, Listener listener)
    : allocation_(std::move(allocation)),
      request_(SlurmRequest::make(cluster_, gpus, seconds)),
      holder_(std::move(holder)),
      listener_(std::move(listener)) {
  if (cluster_.access.ssh.empty() && find_program("srun", get_variable("PATH")).empty())
    throw Error("srun is not on PATH; " + ways_without_srun(cluster_.settings_path()));
}

// The longer it has waited, the less often the cluster is asked.
double SlurmJob::pause() const {
  constexpr double kLongestPause = 60;
  return std::clamp((now() - queued_at_) / 2, kFirstLook, kLongestPause);
}

Instant SlurmJob::follow_queue(HostConnection& connection) {
  if (connection.has_answered()) return kNever;
  if (now() < look_at_) return look_at_;
  look_at_queue(connection);
  return look_at_ = now() + pause();
}

void SlurmJob::look_at_queue(HostConnection& connection) {
  const auto name = printable(cluster_.access.name);
  Allocation::Status status;
  try {
    status = allocation_.query();
  } catch (const Error& error) {
    // A job stays in the queue while Slurm restarts. But an ssh that hangs before the job is
    // there would never tell.
    if (!cluster_.access.ssh.empty() && !was_in_queue_) return;
    connection.allow(pause());
    wait_in_doubt("waiting for " + name, {cat("Slurm does not answer (", error.what(), ')'), {}});
    return;
  }
  was_in_queue_ |= status.is_in_queue();
  has_node_ = status.state == "RUNNING" && status.reason != "Prolog";
  if (has_node_ || (was_in_queue_ && !status.is_in_queue())) return;
  connection.allow(pause());
  if (status.state == "PENDING") {
    judge_pending(status);
  } else if (status.is_in_queue()) {
    const StringMap meanings = {{"CONFIGURING", "its node is booting"},
                                {"RUNNING", "its node runs the site's prolog"}};
    const auto meaning = lookup(meanings, status.state);
    wait_in_doubt(cat("waiting in the queue of ", name, " as Slurm job ", status.id),
                  {meaning.empty() ? status.state : meaning, {}});
  } else if (const auto said = words_of_srun(connection);
             now() > submitted_at_ + (kSubmitTimeouts * cluster_.access.timeout)) {
    refuse({cat("srun has not got the job into the queue", said.empty() ? "" : ": ", said),
            {Prospect::never, {}, ways_without_srun(cluster_.settings_path())}});
  } else if (contains(said, "retrying")) {
    say_waiting(cat("waiting to submit to ", name, ": ", said));
  }
}

void SlurmJob::judge_pending(const Allocation::Status& status) {
  const auto where =
      cat("waiting in the queue of ", printable(cluster_.access.name), " as Slurm job ", status.id);
  Refusal why{status.reason, SlurmReason::of_pending_job(status.reason, cluster_.settings_path())};
  auto ends = why.reason.ends;
  if (ends == Prospect::with_own_jobs)
    ends = own_jobs_may_be_in_the_way() ? Prospect::by_itself : Prospect::never;
  // The reason is that of one partition, and another may yet take the job.
  if (ends == Prospect::never && cluster_.partitions().size() > 1) ends = Prospect::maybe;
  // If nothing else counts towards the account's limit, the CPUs that heddle chose are over it.
  if (why.reason.ends == Prospect::maybe && why.reason.excess == SlurmReason::Excess::cpus &&
      request_.cpus > 0 && !why.text.starts_with("QOS") && cluster_.account_is_idle())
    ends = Prospect::never;
  if (ends == Prospect::never) {
    why.text = cat("Slurm job ", status.id, " would wait for ever: ", why.text);
    refuse(std::move(why));
  }
  say_remarks();
  if (ends == Prospect::maybe) {
    wait_in_doubt(where, why);
    return;
  }
  in_doubt_since_ = kNever;
  say_waiting(cat(where, ": ", why.text));
}

bool SlurmJob::own_jobs_may_be_in_the_way() {
  try {
    if (std::ranges::any_of(cluster_.own_jobs(), &Cluster::OwnJob::has_nodes))
      own_jobs_seen_at_ = now();
  } catch (const Error&) {
    return true;
  }
  return now() < own_jobs_seen_at_ + kStaleReasonSeconds;
}

// Jobs of the user's other accounts do not count: a site that wants --account gives the default
// one a limit of 0.
bool SlurmJob::own_jobs_fill_the_queue() const {
  const auto account =
      contains(refusal_.value_or(Refusal()).text, "Assoc") ? cluster_.account() : "";
  return std::ranges::any_of(cluster_.own_jobs(), [&](const Cluster::OwnJob& job) {
    return Allocation::Status{job.name, job.state}.is_in_queue() &&
           (account.empty() || equals_ignoring_case(job.account, account) ||
            job.name.starts_with("heddle-"));
  });
}

std::optional<double> SlurmJob::pause_after_submit_error(const HostConnection& connection) {
  // The jobs that filled the queue may have left it before they are looked for.
  constexpr int kMostUnexplained = 3;
  const auto said = words_of_srun(connection);
  const Refusal why{"Slurm refuses the job: " + said,
                    SlurmReason::of_submit_error(said, cluster_.settings_path())};
  refusal_ = why;
  const auto where = "waiting to submit to " + printable(cluster_.access.name);
  if (why.reason.ends == Prospect::maybe) {
    wait_in_doubt(where, {said, why.reason});
    return pause();
  }
  if (why.reason.ends != Prospect::with_own_jobs) return std::nullopt;
  if (!own_jobs_fill_the_queue())
    return ++unexplained_limits_ < kMostUnexplained ? std::optional(0.1) : std::nullopt;
  unexplained_limits_ = 0;
  say_waiting(where + ": you have as many jobs in its queue as you may");
  return std::min(pause(), 10.0);
}

bool SlurmJob::ask_for_less(const Refusal& refusal) {
  using Excess = SlurmReason::Excess;
  const auto excess = refusal.reason.excess;
  if (excess == Excess::time ? !request_.ask_for_less_time(cluster_, refusal.text)
                             : excess != Excess::cpus || !request_.ask_for_fewer_cpus(cluster_))
    return false;
  allocation_.remove();
  return true;
}

std::optional<double> SlurmJob::retry_pause(HostConnection& connection) {
  const auto& complaints = connection.all_complaints();
  std::optional<double> seconds;
  try {
    if (!refusal_) seconds = pause_before_retry(complaints, ++passing_faults_);
    if (!refusal_ && !seconds) {
      // What is left is the fault of ssh, or of a job that Slurm had accepted.
      if (was_in_queue_ || complaints.empty() || contains(complaints, "queued and waiting") ||
          contains(complaints, "StepId") || contains(complaints, "job step") ||
          (!cluster_.access.ssh.empty() && !contains(complaints, "srun")))
        return std::nullopt;
      passing_faults_ = 0;
      seconds = pause_after_submit_error(connection);
    }
    if (refusal_) connection.close(0);
    if (refusal_ && !seconds && ask_for_less(*refusal_)) seconds = 0;
    if (!seconds) return std::nullopt;
    if (const auto last = allocation_.status(); !last.id.empty() && !last.is_in_queue())
      allocation_.withdrawn.push_back(last.id);
  } catch (const Error&) {
    return std::nullopt;  // the refusal stands
  }
  refusal_.reset();
  was_in_queue_ = has_node_ = false;
  submitted_at_ = now() + *seconds;
  look_at_ = submitted_at_ + kFirstLook;
  return seconds;
}

std::string SlurmJob::explain_failure(const HostConnection& connection,
                                      const std::string& error) const {
  if (refusal_) {
    const auto& advice = refusal_->reason.advice;
    return cat(refusal_->text, advice.empty() ? "" : "; ", advice);
  }
  if (connection.has_answered() || !has_node_) return error;
  return cat(error, "; Slurm gave the job a node, which must be able to connect back to srun; ",
             ways_without_srun(cluster_.settings_path()));
}

void SlurmJob::wait_in_doubt(const std::string& where, const Refusal& why) {
  const auto& advice = why.reason.advice;
  in_doubt_since_ = std::min(in_doubt_since_, now());
  if (now() > in_doubt_since_ + kLongestDoubt) {
    refuse({cat("the job has waited for ", format_duration(kLongestDoubt), ": ", why.text),
            {Prospect::never, {}, advice.empty() ? "ask the cluster's administrators" : advice}});
  }
  say_waiting(cat(where, ": ", why.text, advice.empty() ? "" : "; ", advice));
}

void SlurmJob::refuse(Refusal refusal) {
  throw Error(refusal_.emplace(std::move(refusal)).text);
}

void SlurmJob::say_waiting(const std::string& reason) {
  if (reason != std::exchange(reason_, reason)) listener_.waiting(reason);
}

// Only those of a request that Slurm has accepted are true.
void SlurmJob::say_remarks() {
  for (auto* remark : {&request_.gpu_remark, &request_.time_remark, &request_.cpu_remark}) {
    if (!remark->empty()) listener_.remark(std::exchange(*remark, ""));
  }
}

void SlurmJob::begin() {
  leave_queue();
  say_remarks();
}

void SlurmJob::leave_queue() {
  if (!std::exchange(reason_, "").empty())
    listener_.waited(std::round((now() - queued_at_) * 1000) / 1000);
}

std::string SlurmJob::explain_unfit_node(const std::string& message) const {
  const auto name = printable(cluster_.access.name);
  return cat("on a node of ", name, ", ", message,
             message.starts_with("the sandbox") ? ". " + ways_without_sandbox(name) : "");
}

std::string ways_without_sandbox(const std::string& host) {
  return cat("Only a cluster's administrators can change its nodes. Until they do, hosts.", host,
             ".isolation can be container, if the nodes have podman or Docker, or none, which ",
             "gives trusted jobs all your files and rights there");
}

std::optional<Lost> SlurmJob::explain_end(HostConnection& connection) const {
  using End = Allocation::End;
  if (refusal_) return std::nullopt;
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

}  // namespace heddle::hosts
