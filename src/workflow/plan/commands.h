#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "protocol/job_spec.h"
#include "protocol/result.h"
#include "workflow/model/workflow.h"
#include "workflow/plan/placement.h"

// What the scheduler tells its driver to do. A job here is one matrix leg, numbered from 1. Each
// is added once and concluded once, and in between it may be started once.

namespace heddle::plan {

/// One leg of a job that calls a workflow.
struct CallingLeg {
  const workflow::Workflow* workflow = nullptr;
  const workflow::Job* job = nullptr;
  expr::Value matrix;
};

struct AddJob {
  int job = 0;
  /// Position of the triggered workflow that it belongs to.
  std::size_t invocation = 0;
  /// Inside a called workflow, ids follow their caller's: "build/compile".
  std::string id;
  std::string name;
  Strings needs;
  /// Where it is written. These live as long as the scheduler's workflows.
  const workflow::Workflow* workflow = nullptr;
  const workflow::Job* written = nullptr;
  expr::Value matrix;
  /// Nothing if `runs-on` was not, or could not be, evaluated.
  std::optional<Strings> labels;
  std::string container_options;
  Placement placement;
  /// What lets it run.
  std::string reason;
  /// Only in a plan: whether it runs depends on a value known only at run time, named in `reason`.
  bool uncertain = false;
  /// The name of its `environment`; empty if it has none, or if that is not known.
  std::string environment;
  /// The jobs with `uses` that have led to it, the outermost first.
  std::vector<CallingLeg> callers;
};

/// Nothing but room on a host is still missing.
struct StartJob {
  int job = 0;
  protocol::JobProgram program;
};

struct CancelJob {
  int job = 0;
  std::string reason;
};

struct ConcludeJob {
  int job = 0;
  protocol::Result result = protocol::Result::skipped;
  /// Why it did not start, or was cancelled.
  std::string reason;
  bool no_host = false;
  /// It failed, and has `continue-on-error`.
  bool tolerated = false;
  /// `SchedulerOptions::why_not_approved` has kept it from starting.
  bool not_approved = false;

  // The scheduler fills in `job` and `tolerated` afterwards.
  [[nodiscard]] static ConcludeJob with(protocol::Result result, std::string reason) {
    return {.result = result, .reason = std::move(reason)};
  }
  [[nodiscard]] static ConcludeJob failed(std::string reason) {
    return with(protocol::Result::failure, std::move(reason));
  }
  [[nodiscard]] static ConcludeJob cancelled(std::string reason) {
    return with(protocol::Result::cancelled, std::move(reason));
  }
  [[nodiscard]] static ConcludeJob without_host(std::string reason) {
    return {.reason = std::move(reason), .no_host = true};
  }
  [[nodiscard]] static ConcludeJob without_approval(std::string reason) {
    return {.reason = std::move(reason), .not_approved = true};
  }
};

/// What a `concurrency` key asks for.
struct Concurrency {
  std::string group;
  bool cancel_in_progress = false;
  /// `queue: max`: the others that are pending stay so.
  bool keeps_pending = false;
};

/// A workflow or job waits until its `gate` is admitted or superseded. Only in a real run.
struct JoinGroup {
  std::size_t gate = 0;
  /// 0 for a workflow, and for a job that calls one.
  int job = 0;
  /// "workflow ci.yml", "job test (1)".
  std::string what;
  Concurrency rule;
};

struct LeaveGroup {
  std::size_t gate = 0;
};

using Command = std::variant<AddJob, StartJob, CancelJob, ConcludeJob, JoinGroup, LeaveGroup>;
using Commands = std::vector<Command>;

}  // namespace heddle::plan
