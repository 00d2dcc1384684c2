#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "job/steps/action_store.h"
#include "job/steps/breakpoint.h"
#include "job/steps/contexts.h"
#include "job/steps/gpu_steps.h"
#include "job/steps/step_launcher.h"
#include "job/steps/step_timeouts.h"

namespace heddle::job {

/// Runs the steps of a job in GitHub's order and by its rules: conditions, `continue-on-error`,
/// composite actions, and the pre and post scripts of JavaScript actions.
class StepRunner {
 public:
  StepRunner(const protocol::JobSpec& spec, const Contexts& contexts, ActionStore& actions,
             StepLauncher& launcher, StepTimeouts& supervisor, GpuSteps& gpus,
             Breakpoint& breakpoint, JobLog& log)
      : spec_(spec),
        contexts_(contexts),
        actions_(actions),
        launcher_(launcher),
        supervisor_(supervisor),
        gpus_(gpus),
        breakpoint_(breakpoint),
        log_(log) {}

  /// The outcome is the status of the job's scope. `defaults` is its `defaults.run`.
  void run_job(StringMap defaults);

 private:
  enum class Stage : std::uint8_t { pre, main, post };

  struct Task {
    workflow::Step step;
    std::shared_ptr<Scope> scope;
    Stage stage = Stage::main;
    /// For pre and post: the action, and the composite action whose tree `step` points into.
    ResolvedAction resolved;
    workflow::ActionPtr owner;

    [[nodiscard]] std::string key() const { return cat(scope->key, '/', step.id); }
    /// Returns whether the task is reported by itself, and not as part of a composite step.
    [[nodiscard]] bool stands_alone() const { return stage != Stage::main || scope->depth == 0; }
  };

  struct Verdict {
    protocol::Result outcome = protocol::Result::success;
    std::string message;
    bool tolerated = false;
  };

  /// A task that is under way.
  struct Attempt {
    const Task& task;
    StepView view;
    std::shared_ptr<StepEffects> effects = std::make_shared<StepEffects>();
    std::string name;
  };

  void run_pre_scripts(const std::vector<workflow::Step>& steps,
                       const std::shared_ptr<Scope>& scope, const workflow::ActionPtr& owner);
  /// Returns why the task failed its scope; empty if it did not.
  std::string run(const Task& task);
  [[nodiscard]] Attempt begin(const Task& task) const;
  /// Decides whether the step is to run, and sets its `env` if so.
  [[nodiscard]] Verdict decide(Attempt& attempt) const;
  /// Waits for the GPUs if the step is the first to need them, and decides again after that.
  [[nodiscard]] Verdict await_gpus(Attempt& attempt);
  void add_step_env(Attempt& attempt) const;
  [[nodiscard]] bool condition_holds(const Attempt& attempt) const;
  [[nodiscard]] std::string display_name(const Attempt& attempt) const;
  /// Returns the entry of `skip_steps` that means this step, or an empty string.
  [[nodiscard]] std::string skip_request(const workflow::Step& step, const std::string& name) const;
  void announce(const Attempt& attempt, bool runs);
  Verdict supervise(Attempt& attempt);
  void perform(Attempt& attempt, StepTimeouts::Running& running);
  /// Runs a stage of a JavaScript or Docker action.
  void run_entry_point(Attempt& attempt, const ResolvedAction& resolved, const StringMap& inputs);
  void run_composite(Attempt& attempt, const ResolvedAction& resolved, const StringMap& inputs,
                     StepTimeouts::Running& running);
  [[nodiscard]] static std::shared_ptr<Scope> inner_scope(const Attempt& attempt,
                                                          const ResolvedAction& resolved,
                                                          const StringMap& inputs);
  void register_post(const Task& task, const ResolvedAction& resolved);
  /// Lets the user decide about a failure. Returns whether the step is to run again.
  [[nodiscard]] bool consult(const Attempt& attempt, Verdict& verdict);
  void record(const Attempt& attempt, const Verdict& verdict, double seconds);

  const protocol::JobSpec& spec_;
  const Contexts& contexts_;
  ActionStore& actions_;
  StepLauncher& launcher_;
  StepTimeouts& supervisor_;
  GpuSteps& gpus_;
  Breakpoint& breakpoint_;
  JobLog& log_;
  StringMap defaults_;
  std::vector<Task> posts_;
  /// Whether the running step has a `FailureMark`.
  bool has_failure_mark_ = false;
  /// What each use of an action saved for its later stages, by `Task::key`.
  std::map<std::string, StringMap> saved_state_;
};

}  // namespace heddle::job
