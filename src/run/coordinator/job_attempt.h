#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "hosts/dispatch/dispatcher.h"
#include "hosts/transport/messages.h"
#include "run/coordinator/attempt_outcome.h"
#include "run/coordinator/child_processes.h"
#include "run/coordinator/debug_terminal.h"
#include "run/setup/variables.h"

namespace heddle::run {

/// Counts the bytes of one job's log, over all its attempts, against `max-log-size`.
struct LogLimit {
  /// The limit in bytes, or 0 for none.
  std::uint64_t most = 0;
  std::uint64_t used = 0;

  [[nodiscard]] bool is_exceeded() const { return most != 0 && used > most; }
};

/// One try at running a job on one host. It talks to the job's worker, which is a job supervisor or
/// a remote proxy, and passes on what the worker reports. `Jobs` decides what follows its end.
class JobAttempt {
 public:
  /// These are the same for all attempts of a run.
  struct Collaborators {
    ChildProcesses& children;
    Recorder& recorder;
    hosts::Dispatcher& dispatcher;
    DebugTerminal& terminal;
    /// The values that the journal must leave out of a failed step's variables.
    const Variables& variables;
  };

  /// What a frame asks of the attempt's owner. Most frames ask nothing.
  using Report = std::variant<std::monostate, protocol::JobFinished, hosts::Lost,
                              protocol::CoordinatorRequest, protocol::WithdrawRequest>;

  JobAttempt(const Collaborators& run, int job, std::size_t host, ChildProcesses::Id worker,
             LogLimit& log)
      : run_(run), job_(job), host_(host), worker_(worker), log_(log) {}

  /// Takes a frame from the worker. Throws `Error` for one that the worker may not send now.
  [[nodiscard]] Report receive(const protocol::Frame& frame);

  void cancel();
  /// Asks the worker to give up its wait for GPUs.
  void recall();
  /// Tells the worker to run nothing more, not even clean-up steps.
  void abort() const;
  /// Answers the worker's open request. Does nothing if no request is open.
  void reply(const protocol::Reply& reply);
  void send_to_shell(const protocol::Terminal& input) const;

  [[nodiscard]] std::size_t host() const { return host_; }
  [[nodiscard]] ChildProcesses::Id worker() const { return worker_; }
  [[nodiscard]] AttemptState::Phase phase() const { return phase_; }
  [[nodiscard]] AttemptState::Interruption interruption() const { return interruption_; }

 private:
  void on_log(int step, std::string_view bytes);
  void on_event(int step, const protocol::JobEvent& event);
  void open_request();

  Collaborators run_;
  int job_;
  std::size_t host_;
  ChildProcesses::Id worker_;
  LogLimit& log_;
  AttemptState::Phase phase_ = AttemptState::Phase::preparing;
  AttemptState::Interruption interruption_ = AttemptState::Interruption::none;
  bool has_open_request_ = false;
};

}  // namespace heddle::run
