#pragma once

#include "workflow/lint/action_index.h"
#include "workflow/model/workflow.h"

// The warnings of `heddle check`, one pass for each file of this folder that ends in _rules.cpp.
// Each copes with a tree that has errors, so that one run shows every problem.

namespace heddle::lint {

/// Steps, jobs, outputs, matrix keys and inputs that expressions name.
void check_references(const workflow::Workflow& workflow, ActionIndex& actions,
                      const workflow::Reporter& reporter);
void check_references(const workflow::Action& action, ActionIndex& actions,
                      const workflow::Reporter& reporter);

/// Each step's action inputs, condition and script.
void check_steps(const workflow::Node& steps, ActionIndex& actions,
                 const workflow::Reporter& reporter);
void check_condition(const workflow::Node& condition, const workflow::Reporter& reporter);
void check_injection(const workflow::Node& script, const workflow::Reporter& reporter);
void check_commands(const workflow::Node& script, const workflow::Reporter& reporter);

/// The timeouts of GPU jobs, and what pull requests make them do.
void check_gpu_jobs(const workflow::Workflow& workflow, const workflow::Reporter& reporter);

/// Looks, with the scheduler, for a path on which a rented instance is started and not stopped.
void check_instances(const workflow::WorkflowPtr& workflow, const workflow::Reporter& reporter);

}  // namespace heddle::lint
