#pragma once

#include <functional>
#include <optional>

#include "hosts/remote/connection.h"
#include "hosts/remote/messages.h"
#include "hosts/remote/slurm_reasons.h"
#include "hosts/remote/slurm_request.h"

namespace heddle::hosts {

/// Takes an allocation through Slurm's queue: says why it waits, asks for less where that helps,
/// gives up where waiting cannot, and puts its end into words.
class SlurmJob {
 public:
  struct Listener {
    std::function<void(const std::string& text)> remark;
    /// Called again whenever the reason changes.
    std::function<void(const std::string& reason)> waiting;
    std::function<void(double seconds)> waited;
  };

  /// For a job that may take `seconds`. Throws `Error`.
  SlurmJob(Allocation allocation, const gpu::GpuRequirement& gpus, double seconds,
           std::string holder, Listener listener);

  [[nodiscard]] const Allocation& allocation() const { return allocation_; }
  /// Empty for none.
  [[nodiscard]] const std::string& gres() const { return request_.gres; }
  /// `srun` and its options, for the next try.
  [[nodiscard]] Strings launcher() const { return request_.launcher(allocation_, holder_); }

  /// Says why the job is pending, and keeps `connection` from giving up meanwhile. Returns when to
  /// call it again. Throws `Error` if this request is not worth waiting for.
  Instant follow_queue(HostConnection& connection);
  /// After an `Error` before the node has answered: how long to wait before another try, if there
  /// is to be one.
  [[nodiscard]] std::optional<double> retry_pause(HostConnection& connection);
  /// If there is not: `error`, or what lies behind it, with the remedy.
  [[nodiscard]] std::string explain_failure(const HostConnection& connection,
                                            const std::string& error) const;
  /// The job has its node.
  void begin();
  void leave_queue();

  /// Adds to why a job cannot be set up on its node what the user of a cluster can do.
  [[nodiscard]] std::string explain_unfit_node(const std::string& message) const;
  /// What has become of a job that has ended, fallen silent or lost its connection. Nothing if that
  /// was not Slurm's doing.
  [[nodiscard]] std::optional<Lost> explain_end(HostConnection& connection) const;

 private:
  /// Slurm's words for why it does not run the request, and what they mean.
  struct Refusal {
    std::string text;
    SlurmReason reason;
  };

  [[nodiscard]] double pause() const;
  void look_at_queue(HostConnection& connection);
  void judge_pending(const Allocation::Status& status);
  [[nodiscard]] bool own_jobs_may_be_in_the_way();
  [[nodiscard]] bool own_jobs_fill_the_queue() const;
  [[nodiscard]] std::optional<double> pause_after_submit_error(const HostConnection& connection);
  [[nodiscard]] bool ask_for_less(const Refusal& refusal);
  /// Gives up after a day of waits that may have no end.
  void wait_in_doubt(const std::string& where, const Refusal& why);
  void say_waiting(const std::string& reason);
  void say_remarks();
  [[noreturn]] void refuse(Refusal refusal);

  static constexpr double kFirstLook = 0.5;

  Allocation allocation_;
  Cluster cluster_ = allocation_.cluster();
  SlurmRequest request_;
  std::string holder_;
  Listener listener_;
  Instant queued_at_ = now();
  Instant submitted_at_ = now();
  Instant look_at_ = now() + kFirstLook;
  Instant in_doubt_since_ = kNever;
  Instant own_jobs_seen_at_ = -kNever;
  /// What was last said of the wait.
  std::string reason_;
  std::optional<Refusal> refusal_;
  /// Of the current try.
  bool was_in_queue_ = false;
  bool has_node_ = false;
  int passing_faults_ = 0;
  int unexplained_limits_ = 0;
};

/// What the user of a cluster can do if its nodes cannot start the sandbox.
[[nodiscard]] std::string ways_without_sandbox(const std::string& host);

}  // namespace heddle::hosts
