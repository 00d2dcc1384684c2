#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "hosts/dispatch/hosts.h"
#include "hosts/rented/instance_supervisor.h"
#include "protocol/worker_messages.h"
#include "run/coordinator/child_processes.h"
#include "run/coordinator/recorder.h"

namespace heddle::run {

/// Receives the answer to a request about an instance. It is called at most once.
using ReplyCallback = std::function<void(const protocol::Reply&)>;

/// One instance as the coordinator follows it. The instance's supervisor starts and stops it; this
/// class records that, and makes the instance a host while it is up.
class RentedInstance {
 public:
  enum class State : std::uint8_t { starting, up, stopping, ended };

  /// These are the same for all instances of a run.
  struct Collaborators {
    ChildProcesses& children;
    Recorder& recorder;
    hosts::Hosts& hosts;
    /// Called with the name of an instance that is about to be stopped.
    std::function<void(const std::string&)> on_stopping;
  };

  /// Starts the supervisor. `labels` are the workflow's own names for the instance. `on_started`
  /// gets `label`, `id` and `region`. Throws `Error`.
  RentedInstance(const Collaborators& run, hosts::InstanceRequest request, Strings labels,
                 ReplyCallback on_started);
  RentedInstance(const RentedInstance&) = delete;
  RentedInstance& operator=(const RentedInstance&) = delete;

  /// Does nothing if the instance is stopping or has ended.
  void stop(const std::string& why);
  /// Stops the instance for a step of `job`. Calls `on_stopped` at once if the instance has ended.
  void stop_for(int job, ReplyCallback on_stopped);
  /// Drops the job's `on_stopped`.
  void withdraw_stop(int job) { on_stopped_.erase(job); }
  /// Drops `on_started`, and stops the instance if that was still to be called.
  void withdraw_start();
  /// Records that the instance may still be running. Its supervisor goes on without the run.
  void abandon();

  [[nodiscard]] const std::string& name() const { return request_.instance.name; }
  /// Returns the provider's id, which is empty until the instance has been up.
  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const Strings& labels() const { return labels_; }
  [[nodiscard]] bool is_gone() const { return state_ >= State::stopping; }
  /// Returns why no job can use the instance any more, or an empty string if jobs can.
  [[nodiscard]] const std::string& why_gone() const { return why_gone_; }

 private:
  void spawn_supervisor();
  void on_event(const hosts::InstanceEvent& event);
  void on_supervisor_exit(const ChildExit& exit);
  void record_start();
  void become_host(const hosts::InstanceAddress& address);
  void end(const std::string& failure);

  const Collaborators& run_;
  hosts::InstanceRequest request_;
  Strings labels_;
  ReplyCallback on_started_;
  std::map<int, ReplyCallback> on_stopped_;
  State state_ = State::starting;
  ChildProcesses::Id supervisor_ = 0;
  int supervisors_lost_ = 0;
  /// The provider's `start` has been called. The supervisor can report that after `stop`, too.
  bool start_is_recorded_ = false;
  std::string id_;
  std::string why_gone_;
  /// Once the state is `ended`, this says why the instance may still be running, if it may.
  std::string failure_to_stop_;
};

}  // namespace heddle::run
