#pragma once

#include <cstdint>
#include <optional>

#include "hosts/slurm/reasons.h"
#include "hosts/slurm/request.h"
#include "hosts/transport/transport.h"

namespace heddle::hosts {

/// Takes an allocation through Slurm's queue. It reports why the job waits, asks for less if that
/// helps, gives up if waiting cannot help, and explains how the job ended.
class SlurmJob final : public TransportSession {
 public:
  /// Works out what to ask Slurm for, but submits nothing. Throws `Error`.
  SlurmJob(const SessionRequest& request, SessionListener listener);

  /// Returns the job's GPUs as Slurm names them, or an empty string if it has none.
  [[nodiscard]] const std::string& gres() const { return request_.gres; }
  [[nodiscard]] AllocatedGpus gpus() const;
  /// Returns a launcher whose `srun` has further options.
  [[nodiscard]] ShellLauncher launcher_with(const Strings& options) const;

  [[nodiscard]] std::optional<Reservation> reservation() const override;
  [[nodiscard]] ShellLauncher launcher() const override { return launcher_with({}); }
  Instant follow_queue(HostConnection& connection) override;
  [[nodiscard]] std::optional<double> retry_pause(HostConnection& connection) override;
  void begin() override;
  void leave_queue() override;
  [[nodiscard]] std::string explain_failure(const HostConnection& connection,
                                            const std::string& error) const override;
  [[nodiscard]] std::string explain_unfit_node(const std::string& message) const override;
  [[nodiscard]] std::optional<std::string> explain_silence() const override;
  [[nodiscard]] std::optional<Lost> explain_end(HostConnection& connection) const override;
  void release() override;

 private:
  /// How far the current attempt has come.
  enum class Stage : std::uint8_t { submitting, queued, has_node };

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
  /// Reports a wait that may have no end. Refuses the job after a day of such waits.
  void report_uncertain_wait(const std::string& where, const Refusal& why);
  void report_waiting(const std::string& reason);
  void report_remarks();
  [[noreturn]] void refuse(Refusal refusal);

  static constexpr double kFirstLook = 0.5;

  Allocation allocation_;
  SlurmCluster cluster_ = allocation_.cluster();
  SlurmRequest request_;
  std::string holder_;
  SessionListener listener_;
  Instant queued_at_ = now();
  Instant submitted_at_ = now();
  Instant look_at_ = now() + kFirstLook;
  Instant uncertain_since_ = kNever;
  Instant own_jobs_seen_at_ = -kNever;
  /// The reason for the wait that was last reported.
  std::string reason_;
  std::optional<Refusal> refusal_;
  Stage stage_ = Stage::submitting;
  int temporary_faults_ = 0;
  int unexplained_limits_ = 0;
};

/// Returns advice for a cluster whose nodes cannot start the sandbox.
[[nodiscard]] std::string ways_without_sandbox(const std::string& host);

}  // namespace heddle::hosts
