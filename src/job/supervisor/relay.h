#pragma once

#include <memory>
#include <optional>

#include "job/log/interrupts.h"
#include "job/log/job_log.h"
#include "protocol/errands.h"
#include "protocol/event_validator.h"
#include "protocol/job_spec.h"
#include "support/os/host.h"

namespace heddle::warden {

using worker::Interrupts;
using worker::JobLog;

/// Stands between the coordinator and the process that runs the steps, and supervises the programs
/// that the warden runs meanwhile. The job can tamper with that process, so its frames are checked.
class Relay : private exec::Supervisor {
 public:
  Relay(Interrupts& interrupts, JobLog& log) : interrupts_(interrupts), log_(log) {}

  /// Runs a program to its end. Throws `Stopped` if the job or the step that asked for it ends.
  [[nodiscard]] Runner runner();
  /// The same with its output going to that step, or, before there is one, to the log.
  exec::Exit run_aloud(const Command& command);
  /// Waits until `fd` is readable, which it says, or until `deadline`. Throws `Stopped`.
  bool wait(int fd, Instant deadline);

  /// Gives the job to the process at the other end, unless it is known there. False if that process
  /// ends before it has said hello.
  [[nodiscard]] bool connect(Fd socket, const protocol::JobSpec& spec, const protocol::Scene& scene,
                             bool job_is_known = false);
  /// Relays until the steps ask for something. Nothing once they have ended.
  [[nodiscard]] std::optional<protocol::Errand> next_errand();
  void reply(const protocol::Reply& reply);

  /// Whether the steps have ended in good order, and none of their processes is left.
  [[nodiscard]] bool has_result() const { return result_.has_value(); }
  [[nodiscard]] protocol::JobFinished result() const;
  [[nodiscard]] bool has_survivors() const { return survivors_; }
  void disconnect() { socket_.close(); }

 private:
  std::vector<int> prepare_to_wait() override;
  [[nodiscard]] Instant deadline() const override;
  exec::Stop review() override;

  void pass_on_interrupts();
  void read_from_steps();
  void share_masks();
  void take(const protocol::Frame& frame, protocol::EventValidator& validator);
  void take_errand(protocol::Errand errand, protocol::EventValidator& validator);
  void take_event(protocol::JobEvent event);

  Interrupts& interrupts_;
  JobLog& log_;
  exec::Host host_;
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
  std::optional<protocol::Errand> errand_;
  exec::Stop stop_ = exec::Stop::no;
  std::optional<protocol::JobFinished> result_;
  std::optional<Interrupts::Pause> pause_;
  bool survivors_ = false;
  std::string fault_;
};

}  // namespace heddle::warden
