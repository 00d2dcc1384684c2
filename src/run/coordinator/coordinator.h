#pragma once

#include <deque>
#include <map>
#include <string>

#include "run/coordinator/approvals.h"
#include "run/coordinator/cancel_signals.h"
#include "run/coordinator/concurrency_groups.h"
#include "run/coordinator/jobs.h"
#include "run/coordinator/resumption.h"
#include "run/setup/definitions.h"
#include "workflow/plan/scheduler.h"

namespace heddle::run {

/// The loop of one run: carries out the scheduler's commands, and tells it what comes of them.
class Coordinator {
 public:
  struct Setting {
    /// By invocation.
    Strings workflow_names;
    /// For workers.
    StringMap environment;
    /// Where the repository's concurrency groups are.
    std::string groups_folder;
    Fd signals_from_launcher;
    /// Null unless the run resumes another.
    Resumption* resumption = nullptr;
    /// It queues in concurrency groups, whatever their rules say.
    bool cancels_no_other = false;
  };

  Coordinator(plan::Scheduler& scheduler, Recorder& recorder, hosts::Hosts& hosts,
              const SpecMaker& specs, Setting setting);

  /// Returns when every job has concluded, and none of their processes and instances is left.
  /// `on_begun`, unless it is null, is called when the first jobs have been started or queued.
  void run(const std::function<void()>& on_begun);

 private:
  void execute(plan::Commands commands);
  void add(plan::AddJob job);
  void start(plan::StartJob order);
  /// Lets a job of the server's go, wait or fail, as its environment has it.
  void approach_environment(Approvals::Waiting job);
  void take_answer(Approvals::Answered answered);
  void enter_environment(Approvals::Waiting job);
  void refuse(int job, std::string reason);
  void cancel_job(int job);
  void advance();
  void cancel(const history::RunCancelled& request);
  /// Cleans up after whatever has died, in this run or another. `job` is who is told.
  void recover(int job);
  void report(int job, const hosts::Cleanup& cleanup);

  plan::Scheduler& scheduler_;
  Recorder& recorder_;
  const SpecMaker& specs_;
  Resumption* resumption_;
  bool cancels_no_other_;
  Strings workflow_names_;
  CancelSignals signals_;
  ChildProcesses children_;
  ConcurrencyGroups groups_;
  Approvals approvals_;
  Definitions definitions_;
  Jobs jobs_;
  /// Those that have been added, until they are let go or conclude.
  std::map<int, plan::AddJob> added_;
  std::deque<plan::Command> backlog_;
  std::vector<ChildProcesses::Id> recovery_processes_;
  Instant leave_recovery_at_ = kNever;
  bool cancelled_ = false;
};

/// The job as a journal has it.
[[nodiscard]] history::JobAdded record_of(const plan::AddJob& job, const Strings& workflow_names);

}  // namespace heddle::run
