#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "run/coordinator/debug_terminal.h"
#include "run/coordinator/host_monitor.h"
#include "run/coordinator/run_instances.h"

namespace heddle::run {

/// Takes each job that the scheduler lets go to a host, and follows it until it has a result.
class Jobs {
 public:
  struct Hooks {
    /// Called once for each job.
    std::function<void(int job, const protocol::JobFinished&)> finished;
    /// A worker or remote proxy has died, and may have left something.
    std::function<void(int job)> crashed;
  };

  /// Workers and remote proxys inherit `environment`.
  Jobs(ChildProcesses& children, Recorder& recorder, hosts::Hosts& hosts, const SpecMaker& specs,
       StringMap environment, Hooks hooks);

  void add(plan::AddJob facts, protocol::JobProgram program);
  void cancel(int job);
  /// Tells the workers to run nothing more, and kills those that take too long over that.
  void abort();

  /// Starts what can start, and does what is due. False if there was nothing to do.
  bool advance();
  /// Waits until a worker or the user has something to say, one of `others` is readable, or for
  /// less.
  void wait(std::vector<int> others, Instant deadline);
  /// How the latest shell has ended.
  [[nodiscard]] const std::optional<protocol::JobUnpaused>& last_shell() const {
    return last_shell_;
  }

  /// Stops the instances that have served. `has_ended` tells that of a workflow.
  void release_instances(const std::function<bool(std::size_t invocation)>& has_ended);
  /// No more jobs will come.
  void close() { host_monitor_.end_all(); }
  void abandon_instances() { instances_.abandon(); }

 private:
  struct ActiveJob {
    plan::AddJob facts;
    protocol::JobProgram program;
    plan::Demand demand;
    /// Of the current attempt; 0 while it has none.
    ChildProcesses::Id worker = 0;
    std::size_t host = 0;
    bool started = false;
    bool has_begun = false;
    bool cancelled = false;
    bool recalled = false;
    bool retried = false;
    bool asking_job = false;
    std::uint64_t log_size = 0;
  };

  // jobs.cpp: from the queue to a worker.
  void enqueue(ActiveJob& job);
  void start(ActiveJob& job, const hosts::Dispatcher::Start& order);
  void launch(ActiveJob& job, const hosts::Dispatcher::Start& order);
  void rent_for(ActiveJob& job, const hosts::Host& provider);
  void evict_from(const std::string& instance);
  void finish(ActiveJob& job, const protocol::JobFinished& result);
  void fail(ActiveJob& job, std::string message);

  // jobs_listen.cpp: what the worker says.
  [[nodiscard]] ChildProcesses::Listener listener_for(int number);
  void hear(ActiveJob& job, const protocol::Frame& frame);
  void take_log(ActiveJob& job, std::string_view bytes);
  /// Why the job fails for the size of its log; empty if it does not.
  [[nodiscard]] std::string log_excess(const ActiveJob& job) const;
  void take_event(ActiveJob& job, const protocol::JobEvent& event);
  void take_result(ActiveJob& job, protocol::JobFinished result);
  void take_pause(const ActiveJob& job, const protocol::JobPaused& pause);
  void judge(const ActiveJob& job, protocol::JobFinished& result);
  void take_loss(ActiveJob& job, const hosts::Lost& lost);
  void take_request(ActiveJob& job, const protocol::SupervisorRequest& request);
  void reply(ActiveJob& job, const protocol::Reply& reply);
  void queue_again(ActiveJob& job);

  ChildProcesses& children_;
  Recorder& recorder_;
  hosts::Hosts& hosts_;
  const SpecMaker& specs_;
  StringMap environment_;
  Hooks hooks_;
  hosts::Dispatcher dispatcher_;
  HostMonitor host_monitor_;
  RunInstances instances_;
  DebugTerminal debug_terminal_;
  std::optional<protocol::JobUnpaused> last_shell_;
  std::map<int, ActiveJob> jobs_;
  /// Those that are still alive, also after their job's end.
  std::set<ChildProcesses::Id> workers_;
  Instant kill_at_ = kNever;
};

}  // namespace heddle::run
