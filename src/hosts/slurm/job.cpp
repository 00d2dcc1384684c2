#include "hosts/slurm/job.h"

#include <poll.h>

#include <algorithm>
#include <cmath>

#include "protocol/codec.h"
#include "support/base/units.h"
#include "support/os/process_tree.h"

namespace heddle::hosts {
namespace {

using Ends = SlurmReason::Ends;

/// The limit for a wait that may have no end. It equals GitHub's limit for self-hosted runners.
constexpr double kLongestUncertainWait = 24 * 3600;
/// Slurm looks at a pending job's reason again about once a minute.
constexpr double kStaleReasonSeconds = 180;
/// `srun` tries for about a minute to get a job into a full queue.
constexpr double kSubmitTimeouts = 4;

/// Returns the end of `srun`'s error output as one line. A site's plugin may print several lines.
std::string srun_errors(const HostConnection& connection) {
  Strings lines;
  for (const auto& line : words(connection.error_output(), "\r\n"))
    lines.emplace_back(without_prefix(without_prefix(line, "srun: "), "error: "));
  const auto text = join(lines, "; ");
  return printable(text.substr(text.size() - std::min<std::size_t>(text.size(), 600)));
}

/// With a grace time, a job that is being preempted gets its TERM while it still counts as running.
bool is_being_preempted(const SlurmCluster& cluster, const std::string& id) {
  try {
    return std::ranges::any_of(
        words(cluster.ask({"scontrol", "show", "job", id}), " \n"), [](const std::string& word) {
          return word.starts_with("PreemptTime=") && word != "PreemptTime=None";
        });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

SlurmJob::SlurmJob(const SessionRequest& request, SessionListener listener)
    : allocation_(Allocation::make(request.access, request.job_id, request.token)),
      request_(SlurmRequest::make(cluster_, request.gpus, request.seconds)),
      holder_(request.holder),
      listener_(std::move(listener)) {
  if (cluster_.access.ssh.empty() && find_program("srun", get_variable("PATH")).empty())
    throw Error("srun is not on PATH; " + ways_without_srun(cluster_.settings_path()));
}

AllocatedGpus SlurmJob::gpus() const {
  if (gres().empty()) return {};
  const auto granted = Gres::parse(gres());
  return {granted.count, granted.gpu()};
}

std::optional<Reservation> SlurmJob::reservation() const {
  return Reservation{std::string(Allocation::kKind), protocol::encode(allocation_),
                     allocation_.variables, gpus()};
}

ShellLauncher SlurmJob::launcher_with(const Strings& options) const {
  auto srun = request_.srun_arguments(allocation_, holder_);
  srun.insert(srun.end(), options.begin(), options.end());
  return cluster_.launcher(std::move(srun));
}

// The longer the job has waited, the less often the cluster is asked.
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
    // A job stays in the queue while Slurm restarts, so keep waiting. The exception is a job that
    // is still being submitted over ssh: a hanging ssh must run into the connection's timeout.
    if (!cluster_.access.ssh.empty() && stage_ == Stage::submitting) return;
    connection.allow(pause());
    report_uncertain_wait("waiting for " + name,
                          {cat("Slurm does not answer (", error.what(), ')'), {}});
    return;
  }
  if (status.state == "RUNNING" && status.reason != "Prolog") {
    stage_ = Stage::has_node;
    return;
  }
  if (status.is_in_queue() || stage_ == Stage::has_node) stage_ = Stage::queued;
  if (stage_ == Stage::queued && !status.is_in_queue()) return;
  connection.allow(pause());
  if (status.state == "PENDING") {
    judge_pending(status);
  } else if (status.is_in_queue()) {
    const StringMap meanings = {{"CONFIGURING", "its node is booting"},
                                {"RUNNING", "its node runs the site's prolog"}};
    const auto meaning = lookup(meanings, status.state);
    report_uncertain_wait(cat("waiting in the queue of ", name, " as Slurm job ", status.id),
                          {meaning.empty() ? status.state : meaning, {}});
  } else if (const auto said = srun_errors(connection);
             now() > submitted_at_ + (kSubmitTimeouts * cluster_.access.timeout)) {
    refuse({cat("srun has not got the job into the queue", said.empty() ? "" : ": ", said),
            {Ends::never, {}, ways_without_srun(cluster_.settings_path())}});
  } else if (contains(said, "retrying")) {
    report_waiting(cat("waiting to submit to ", name, ": ", said));
  }
}

void SlurmJob::judge_pending(const Allocation::Status& status) {
  const auto where =
      cat("waiting in the queue of ", printable(cluster_.access.name), " as Slurm job ", status.id);
  Refusal why{status.reason, SlurmReason::of_pending_job(status.reason, cluster_.settings_path())};
  auto ends = why.reason.ends;
  if (ends == Ends::with_own_jobs)
    ends = own_jobs_may_be_in_the_way() ? Ends::by_itself : Ends::never;
  // The reason is that of one partition, and another may yet take the job.
  if (ends == Ends::never && cluster_.partitions().size() > 1) ends = Ends::maybe;
  // If nothing else counts towards the account's limit, the CPUs that heddle chose are over it.
  if (why.reason.ends == Ends::maybe && why.reason.excess == SlurmReason::Excess::cpus &&
      request_.cpus > 0 && !why.text.starts_with("QOS") && cluster_.account_is_idle())
    ends = Ends::never;
  if (ends == Ends::never) {
    why.text = cat("Slurm job ", status.id, " would wait for ever: ", why.text);
    refuse(std::move(why));
  }
  report_remarks();
  if (ends == Ends::maybe) {
    report_uncertain_wait(where, why);
    return;
  }
  uncertain_since_ = kNever;
  report_waiting(cat(where, ": ", why.text));
}

bool SlurmJob::own_jobs_may_be_in_the_way() {
  try {
    if (std::ranges::any_of(cluster_.own_jobs(), &SlurmCluster::OwnJob::has_nodes))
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
  return std::ranges::any_of(cluster_.own_jobs(), [&](const SlurmCluster::OwnJob& job) {
    return Allocation::Status{job.name, job.state}.is_in_queue() &&
           (account.empty() || equals_ignoring_case(job.account, account) ||
            job.name.starts_with("heddle-"));
  });
}

std::optional<double> SlurmJob::pause_after_submit_error(const HostConnection& connection) {
  // The jobs that filled the queue may have left it before they are looked for.
  constexpr int kMostUnexplained = 3;
  const auto said = srun_errors(connection);
  const Refusal why{"Slurm refuses the job: " + said,
                    SlurmReason::of_submit_error(said, cluster_.settings_path())};
  refusal_ = why;
  const auto where = "waiting to submit to " + printable(cluster_.access.name);
  if (why.reason.ends == Ends::maybe) {
    report_uncertain_wait(where, {said, why.reason});
    return pause();
  }
  if (why.reason.ends != Ends::with_own_jobs) return std::nullopt;
  if (!own_jobs_fill_the_queue())
    return ++unexplained_limits_ < kMostUnexplained ? std::optional(0.1) : std::nullopt;
  unexplained_limits_ = 0;
  report_waiting(where + ": you have as many jobs in its queue as you may");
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
  const auto& printed = connection.error_output();
  std::optional<double> seconds;
  try {
    if (!refusal_ && is_temporary_fault(printed)) seconds = backoff_pause(++temporary_faults_);
    if (!refusal_ && !seconds) {
      // Do not retry a failure of ssh, or of a job that Slurm had accepted.
      if (stage_ != Stage::submitting || printed.empty() ||
          contains(printed, "queued and waiting") || contains(printed, "StepId") ||
          contains(printed, "job step") ||
          (!cluster_.access.ssh.empty() && !contains(printed, "srun")))
        return std::nullopt;
      temporary_faults_ = 0;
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
  stage_ = Stage::submitting;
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
  if (connection.has_answered() || stage_ != Stage::has_node) return error;
  return cat(error, "; Slurm gave the job a node, which must be able to connect back to srun; ",
             ways_without_srun(cluster_.settings_path()));
}

void SlurmJob::report_uncertain_wait(const std::string& where, const Refusal& why) {
  const auto& advice = why.reason.advice;
  uncertain_since_ = std::min(uncertain_since_, now());
  if (now() > uncertain_since_ + kLongestUncertainWait) {
    refuse({cat("the job has waited for ", format_duration(kLongestUncertainWait), ": ", why.text),
            {Ends::never, {}, advice.empty() ? "ask the cluster's administrators" : advice}});
  }
  report_waiting(cat(where, ": ", why.text, advice.empty() ? "" : "; ", advice));
}

void SlurmJob::refuse(Refusal refusal) {
  throw Error(refusal_.emplace(std::move(refusal)).text);
}

void SlurmJob::report_waiting(const std::string& reason) {
  if (reason != std::exchange(reason_, reason)) listener_.on_waiting(reason);
}

// Call this only once Slurm has accepted the request, because the remarks may change until then.
void SlurmJob::report_remarks() {
  for (auto* remark : {&request_.gpu_remark, &request_.time_remark, &request_.cpu_remark}) {
    if (!remark->empty()) listener_.on_remark(std::exchange(*remark, ""));
  }
}

void SlurmJob::begin() {
  leave_queue();
  report_remarks();
}

void SlurmJob::leave_queue() {
  if (!std::exchange(reason_, "").empty())
    listener_.on_waited(std::round((now() - queued_at_) * 1000) / 1000);
}

std::string SlurmJob::explain_unfit_node(const std::string& message) const {
  const auto name = printable(cluster_.access.name);
  auto text = cat("on a node of ", name, ", ", message);
  if (message.starts_with("the sandbox")) text += ". " + ways_without_sandbox(name);
  // An untrusted job is refused where heddle cannot tell its GPUs' device files from the others.
  if (contains(message, "no driver tells which is that of"))
    text += "; set ConstrainDevices=yes in Slurm's cgroup.conf";
  return text;
}

std::optional<std::string> SlurmJob::explain_silence() const {
  if (allocation_.status().state != "SUSPENDED") return std::nullopt;
  return "Slurm has suspended the job, which goes on when Slurm resumes it";
}

void SlurmJob::release() {
  try {
    allocation_.remove();
  } catch (const Error& error) {
    throw Error(cat("cannot remove the job from Slurm's queue: ", error.what()));
  }
}

std::string ways_without_sandbox(const std::string& host) {
  return cat("Only a cluster's administrators can change its nodes. Until they do, hosts.", host,
             ".isolation can be container, if the nodes have podman or Docker, or none, which ",
             "gives trusted jobs all your files and rights there");
}

std::optional<Lost> SlurmJob::explain_end(HostConnection& connection) const {
  if (refusal_) return std::nullopt;
  const auto on = printable(allocation_.access.name) + ": ";
  Lost preempted{on + "Slurm preempted the job", Lost::Cause::interrupted};
  auto status = allocation_.status();
  if (status.state == "RUNNING")
    return is_being_preempted(cluster_, status.id) ? std::optional(preempted) : std::nullopt;
  // Closing the connection lets the job end, and collects the rest of srun's error output.
  connection.close(kGraceSeconds);
  for (const Instant deadline = now() + kCompletingSeconds;
       status.state == "COMPLETING" && now() < deadline; status = allocation_.status())
    ::poll(nullptr, 0, 250);
  const auto says = [&](std::string_view state, std::string_view phrase) {
    return status.state == state || contains(connection.error_output(), phrase);
  };
  if (says("PREEMPTED", "DUE TO PREEMPTION")) return preempted;
  if (says("NODE_FAIL", "DUE TO NODE FAILURE"))
    return Lost{on + "Slurm ended the job after a node failure", Lost::Cause::interrupted};
  if (says("TIMEOUT", "DUE TO TIME LIMIT"))
    return Lost{on + "Slurm ended the job at its time limit", Lost::Cause::timed_out};
  // Slurm 23.02 changed the spelling.
  if (says("OUT_OF_MEMORY", "oom_kill") || says("OUT_OF_MEMORY", "oom-kill")) {
    return Lost{on + "the job ran out of the memory that Slurm gave it; add --mem to slurm.args",
                Lost::Cause::failed};
  }
  if (status.state != "CANCELLED") return std::nullopt;
  return Lost{on + "the job was cancelled in Slurm, and not by this run", Lost::Cause::failed};
}

}  // namespace heddle::hosts
