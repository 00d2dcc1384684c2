#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "run/coordinator/rented_instance.h"
#include "run/coordinator/run_identity.h"

namespace heddle::run {

/// The job that an instance is for.
struct Renter {
  /// The instance is stopped when its workflow or its job ends.
  enum class Scope : std::uint8_t { workflow, job };

  int job = 0;
  std::size_t invocation = 0;
  /// The job's description for people.
  std::string holder;
  Scope scope = Scope::workflow;
};

/// The instances of one run: which job each is for, and which instance a label means.
class RunInstances {
 public:
  /// `on_stopping` is called with the name of an instance that is about to be stopped.
  RunInstances(ChildProcesses& children, Recorder& recorder, hosts::Hosts& hosts,
               const std::vector<config::Provider>& providers, const RunIdentity& run,
               std::function<void(const std::string&)> on_stopping)
      : collaborators_{children, recorder, hosts, std::move(on_stopping)},
        providers_(providers),
        run_(run) {}

  /// Starts an instance. `on_started` later gets its `label`, `id` and `region`. Throws `Error`.
  void start(const protocol::StartInstance& request, const Renter& renter,
             ReplyCallback on_started);
  /// Starts an instance for one job, whose `labels` choose that provider. Throws `Error`.
  void start_for_job(const hosts::Host& provider, Strings labels, Renter renter,
                     ReplyCallback on_started);
  /// Stops an instance for a step of the job with those labels. The instance that the job itself
  /// runs on is stopped only when the job ends. Throws `Error`.
  void stop(const std::string& id_or_label, int job, const Strings& job_labels,
            ReplyCallback on_stopped);
  /// Drops the job's callbacks, and stops the instances that it was still waiting for.
  void withdraw(int job);
  /// Stops the instances whose renter `is_over`.
  void stop_unused(const std::function<bool(const Renter&)>& is_over);
  /// Records which instances may still be running. Their supervisors go on without the run.
  void abandon();

  /// Returns a job's labels with an instance's name in place of a label of the workflow's own.
  /// Instances that share such a label take turns.
  [[nodiscard]] Strings assign(Strings labels);
  /// Returns why the instance that one of `labels` names is gone, or else an empty string.
  [[nodiscard]] std::string why_gone(const Strings& labels) const;

 private:
  struct Rental {
    std::unique_ptr<RentedInstance> instance;
    Renter renter;
    std::size_t jobs_assigned = 0;
  };

  [[nodiscard]] bool resumes_a_run() const;
  /// Returns the best instance for a job among those with a label of the workflow's own, or null.
  [[nodiscard]] const Rental* find_labelled(const std::string& label) const;
  /// Returns the name of the instance with that id or label. Any other text comes back as it is.
  [[nodiscard]] std::string name_for(const std::string& id_or_label) const;

  RentedInstance::Collaborators collaborators_;
  const std::vector<config::Provider>& providers_;
  const RunIdentity& run_;
  std::map<std::string, Rental> rentals_;
};

}  // namespace heddle::run
