#pragma once

#include <functional>
#include <map>
#include <string>

#include "hosts/rented/instance_supervisor.h"
#include "protocol/supervisor_requests.h"
#include "run/coordinator/child_processes.h"
#include "run/coordinator/job_spec.h"
#include "run/coordinator/recorder.h"

namespace heddle::run {

/// The names in `text` that are like those of instances.
[[nodiscard]] Strings instance_names_in(std::string_view text);

/// The instances of one run. Each has a instance supervisor, and is a host while it is up.
class RunInstances {
 public:
  /// Called once, and later unless a method says otherwise.
  using Done = std::function<void(const protocol::Reply&)>;

  struct Renter {
    int job = 0;
    std::size_t invocation = 0;
    std::string holder;
    /// It is for this job alone, and not for the workflow's later ones.
    bool exclusive = false;
  };

  RunInstances(ChildProcesses& children, Recorder& recorder, hosts::Hosts& hosts,
               const SpecMaker& run)
      : children_(children), recorder_(recorder), hosts_(hosts), run_(run) {}

  /// `done` gets `label`, `id` and `region`. Throws `Error`.
  void start(const protocol::StartInstance& request, const Renter& renter, Done done);
  /// The name of the instance with that id, or with that label of the workflow's own. Any other
  /// text comes back as it is.
  [[nodiscard]] std::string name_for(const std::string& id_or_label) const;
  /// A job's labels, with an instance's name in place of a label of the workflow's own. Instances
  /// that share such a label take turns.
  [[nodiscard]] Strings assign(Strings labels);
  /// Calls `done` at once if it has been stopped already. Throws `Error`.
  void stop(const std::string& label, int job, Done done);
  /// It is stopped when that job ends.
  void hand_to(const std::string& label, int job);
  /// The job no longer waits, and its `done` is not called. What it was starting is stopped.
  void withdraw(int job);
  /// Stops those that nobody can use any more.
  void stop_unused(const std::function<bool(const Renter&)>& is_over);
  /// Records those that are not yet stopped as such. Their instance supervisors go on without the
  /// run.
  void abandon();

  /// Why jobs with these labels cannot run or go on, if one is an instance's; otherwise empty.
  [[nodiscard]] std::string refusal(const Strings& labels) const;
  /// Called with the label of an instance that is about to be stopped.
  std::function<void(const std::string&)> on_stopping;

 private:
  struct RentedInstance {
    hosts::InstanceRequest request;
    Renter renter;
    /// What the workflow has asked for it to be called, and the provider's id.
    Strings labels;
    std::string id;
    std::size_t jobs_assigned = 0;
    ChildProcesses::Id supervisor = 0;
    /// Who waits for it to be ready, and for it to be stopped.
    Done starter;
    std::map<int, Done> stoppers;
    /// Empty while it is starting or up.
    std::string why_gone;
    int supervisors_lost = 0;
    bool started = false;
    std::optional<std::string> failure_to_stop;
  };

  /// That attempt has stopped it, or has left that to `recover`.
  [[nodiscard]] bool is_of_earlier_attempt(const std::string& label) const;
  /// Of those with a label of the workflow's own, the best for a job; null if there is none.
  [[nodiscard]] const RentedInstance* find_labelled(const std::string& label) const;
  void spawn_supervisor(RentedInstance& rented);
  void hear(RentedInstance& rented, const hosts::News& news);
  void open(RentedInstance& rented, const hosts::Address& address);
  void close(RentedInstance& rented, const std::string& why);
  void end(RentedInstance& rented, const std::string& failure);
  void supervisor_ended(RentedInstance& rented, const std::string& how);

  ChildProcesses& children_;
  Recorder& recorder_;
  hosts::Hosts& hosts_;
  const SpecMaker& run_;
  std::map<std::string, RentedInstance> instances_;
};

}  // namespace heddle::run
