#pragma once

#include <optional>
#include <variant>

#include "job/isolation/interface/isolated_job.h"
#include "job/log/interrupts.h"
#include "job/log/job_log.h"
#include "protocol/event_validator.h"
#include "support/os/process_runner.h"

namespace heddle::job {

/// Stands between the coordinator and the process that runs the steps, and supervises the programs
/// that the job supervisor runs meanwhile. The job can tamper with that process, so its frames are
/// checked.
class StepsRelay final : public isolation::JobCommands, private ProcessSupervisor {
 public:
  using Request = std::variant<protocol::SupervisorRequest, protocol::CoordinatorRequest>;

  StepsRelay(Interrupts& interrupts, JobLog& log) : interrupts_(interrupts), log_(log) {}

  [[nodiscard]] Runner runner() override;
  ProcessExit run_logged(const Command& command) override;
  bool wait(int fd, Instant deadline) override;

  /// Gives the job to the process at the other end. Returns false if that process ends before it
  /// has said hello.
  [[nodiscard]] bool connect(Fd socket, const protocol::JobSpec& spec,
                             const protocol::StepEnvironment& step_environment);
  /// Relays until the steps ask for something. Returns nothing once they have ended. Until the
  /// `reply`, what the job supervisor logs belongs to the step that has asked.
  [[nodiscard]] std::optional<Request> next_request();
  void reply(const protocol::Reply& reply);

  /// Returns whether the steps process has ended its children and sent its result.
  [[nodiscard]] bool has_result() const { return result_.has_value(); }
  [[nodiscard]] protocol::JobFinished result() const;
  [[nodiscard]] bool has_survivors() const { return survivors_; }
  void disconnect();

 private:
  std::vector<int> prepare_to_wait() override;
  [[nodiscard]] Instant deadline() const override;
  StopRequest review() override;

  void pass_on_interrupts();
  void read_from_steps();
  void take(const protocol::FromSteps& message);
  void take_event(protocol::JobEvent event);

  Interrupts& interrupts_;
  JobLog& log_;
  ProcessRunner processes_;
  Fd socket_;
  protocol::Channel steps_{-1, -1};
  /// This is set from the moment at which the steps are connected.
  std::optional<protocol::EventValidator> validator_;
  bool greeted_ = false;
  Interrupts::Level level_sent_ = Interrupts::Level::none;
  Instant give_up_at_ = kNever;
  /// This is false for a job with GPUs, which must be handed on without delay.
  bool may_rest_ = false;
  Instant rest_until_ = kNever;
  std::optional<Request> request_;
  /// The step whose request is being carried out, or 0.
  int asking_step_ = 0;
  StopRequest stop_ = StopRequest::no;
  std::optional<protocol::JobFinished> result_;
  std::optional<Interrupts::Pause> pause_;
  bool survivors_ = false;
  std::string fault_;
};

}  // namespace heddle::job
