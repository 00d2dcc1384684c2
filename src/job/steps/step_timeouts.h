#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "job/log/interrupts.h"
#include "job/log/job_log.h"
#include "job/steps/scope.h"
#include "support/os/process_runner.h"

namespace heddle::job {

/// Applies timeouts and cancellation to the running step and the composite steps around it.
class StepTimeouts : public ProcessSupervisor {
 public:
  /// Registers a step for as long as it runs.
  class Running {
   public:
    /// `still_wanted` evaluates the step's condition again.
    Running(StepTimeouts& supervisor, double timeout_seconds, std::function<bool()> still_wanted);
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() { supervisor_.running_.pop_back(); }

    /// For a composite step: the scope of the steps inside it.
    void enter(std::shared_ptr<Scope> inner) { inner_ = std::move(inner); }

    [[nodiscard]] bool cancelled() const { return cancelled_; }
    /// Returns whether the step's own timeout has passed, or that of a step around it.
    [[nodiscard]] bool timed_out() const { return now() >= deadline_; }

   private:
    friend class StepTimeouts;

    StepTimeouts& supervisor_;
    Instant deadline_;
    std::function<bool()> still_wanted_;
    std::shared_ptr<Scope> inner_;
    bool cancelled_ = false;
  };

  StepTimeouts(Interrupts& interrupts, Scope& job, JobLog& log)
      : interrupts_(interrupts), job_(job), log_(log) {}

  /// Takes note of a cancel or a timeout. Returns false once no more steps may run at all.
  bool may_continue();

  std::vector<int> prepare_to_wait() override;
  [[nodiscard]] Instant deadline() const override;
  StopRequest review() override;

 private:
  void cancel();

  Interrupts& interrupts_;
  Scope& job_;
  JobLog& log_;
  /// The running steps, the outermost first.
  std::vector<Running*> running_;
  bool stopping_for_timeout_ = false;
};

}  // namespace heddle::job
