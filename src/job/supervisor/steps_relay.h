#pragma once

#include <memory>
#include <optional>

#include "job/isolation/interface/isolated_job.h"
#include "job/log/interrupts.h"
#include "job/log/job_log.h"
#include "protocol/event_validator.h"
#include "protocol/job_spec.h"
#include "protocol/supervisor_requests.h"
#include "support/os/process_runner.h"

namespace heddle::job {

/// Stands between the coordinator and the process that runs the steps, and supervises the programs
/// that the job supervisor runs meanwhile. The job can tamper with that process, so its frames are
/// checked.
class StepsRelay final : public isolation::JobCommands, private ProcessSupervisor {
 public:
  StepsRelay(Interrupts& interrupts, JobLog& log) : interrupts_(interrupts), log_(log) {}

  [[nodiscard]] Runner runner() override;
  ProcessExit run_logged(const Command& command) override;
  bool wait(int fd, Instant deadline) override;

  /// Gives the job to the process at the other end. Returns false if that process ends before it
  /// has said hello.
  [[nodiscard]] bool connect(Fd socket, const protocol::JobSpec& spec,
                             const protocol::StepEnvironment& step_environment);
  /// Relays until the steps ask for something. Nothing once they have ended.
  [[nodiscard]] std::optional<protocol::SupervisorRequest> next_request();
  void reply(const protocol::Reply& reply);

  /// Whether the steps have ended in good order, and none of their processes is left.
  [[nodiscard]] bool has_result() const { return result_.has_value(); }
  [[nodiscard]] protocol::JobFinished result() const;
  [[nodiscard]] bool has_survivors() const { return survivors_; }
  void disconnect() { socket_.close(); }

 private:
  std::vector<int> prepare_to_wait() override;
  [[nodiscard]] Instant deadline() const override;
  StopRequest review() override;

  void pass_on_interrupts();
  void read_from_steps();
  void share_masks();
  void take(const protocol::Frame& frame, protocol::EventValidator& validator);
  void take_request(protocol::SupervisorRequest request, protocol::EventValidator& validator);
  void take_event(protocol::JobEvent event);

  Interrupts& interrupts_;
  JobLog& log_;
  ProcessRunner processes_;
  Fd socket_;
  protocol::Channel steps_{-1, -1};
  /// From when the steps are connected.
  std::optional<protocol::EventValidator> validator_;
  /// How many of the log's secrets the steps know too.
  std::size_t shared_masks_ = 0;
  bool started_ = false;
  bool greeted_ = false;
  Interrupts::Level told_ = Interrupts::Level::none;
  Instant give_up_at_ = kNever;
  /// Not for a job with GPUs, which are handed on without delay.
  bool may_rest_ = false;
  Instant rest_until_ = kNever;
  /// The bytes of the log that came from the steps.
  std::size_t relayed_ = 0;
  std::optional<protocol::SupervisorRequest> request_;
  StopRequest stop_ = StopRequest::no;
  std::optional<protocol::JobFinished> result_;
  std::optional<Interrupts::Pause> pause_;
  bool survivors_ = false;
  std::string fault_;
};

}  // namespace heddle::job
