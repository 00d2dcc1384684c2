#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "plan/placement.h"
#include "protocol/job_spec.h"
#include "protocol/result.h"
#include "workflow/workflow.h"

// What the scheduler tells its driver to do. A job here is one matrix leg, numbered from 1. Each
// is added once and concluded once, and in between it may be started once.

namespace heddle::plan {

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
  Placement placement;
  /// What lets it run.
  std::string reason;
  /// Only in a plan: whether it runs depends on a value known only at run time, named in `reason`.
  bool uncertain = false;
};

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
};

using Command = std::variant<AddJob, StartJob, CancelJob, ConcludeJob>;
using Commands = std::vector<Command>;

}  // namespace heddle::plan
