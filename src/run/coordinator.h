#pragma once

#include <list>
#include <map>
#include <string>

#include "base/process_tree.h"
#include "fleet/local_worker.h"
#include "plan/scheduler.h"
#include "run/cancel_signals.h"
#include "run/job_spec.h"
#include "run/recorder.h"

namespace heddle::run {

/// The loop of one run: carries out the scheduler's commands, and tells it what workers report.
class Coordinator {
 public:
  /// `workflow_names` are by invocation. Workers inherit `environment`.
  Coordinator(plan::Scheduler& scheduler, Recorder& recorder, Strings workflow_names,
              SpecMaker make_spec, StringMap environment);

  /// Returns when every job has concluded and none of their processes is left.
  void run();

 private:
  struct Worker {
    int job;
    fleet::LocalWorker process;
    bool greeted = false;
    bool reported = false;
    /// Why it was killed.
    std::string fault;
  };

  void execute(plan::Commands commands);
  void add(plan::AddJob job);
  void start(plan::StartJob command);
  void tell(int job, protocol::FrameType order);
  void cancel(const store::RunCancelled& request);
  void wait();
  /// False once the worker has ended.
  bool read_from(Worker& worker);
  void handle(Worker& worker, const protocol::Frame& frame);
  void finish(int job, const protocol::JobFinished& result);
  void bury(Worker& worker);

  plan::Scheduler& scheduler_;
  Recorder& recorder_;
  Strings workflow_names_;
  SpecMaker make_spec_;
  StringMap environment_;
  CancelSignals signals_;
  /// Children that this process had before it became heddle, such as the `tee` of `> >(tee)`.
  std::vector<ProcessInfo> inherited_children_;
  std::map<int, plan::AddJob> jobs_;
  std::list<Worker> workers_;
  std::deque<plan::Command> backlog_;
  Instant kill_workers_at_ = kNever;
};

}  // namespace heddle::run
