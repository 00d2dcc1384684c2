#pragma once

#include "workflow/lint/action_index.h"
#include "workflow/model/workflow.h"

// The passes that produce the warnings of `heddle check`, one for each *_rules.cpp file in this
// folder. Every pass accepts a file that has errors, so that one check shows every problem.

namespace heddle::lint {

/// Checks that the steps, jobs, outputs, matrix keys and inputs named in expressions exist.
void check_references(const workflow::Workflow& workflow, ActionIndex& actions,
                      const workflow::Reporter& reporter);
void check_references(const workflow::Action& action, ActionIndex& actions,
                      const workflow::Reporter& reporter);

/// Checks each step's action inputs, condition and script.
void check_steps(const workflow::Node& steps, ActionIndex& actions,
                 const workflow::Reporter& reporter);
void check_condition(const workflow::Node& condition, const workflow::Reporter& reporter);
void check_injection(const workflow::Node& script, const workflow::Reporter& reporter);
void check_commands(const workflow::Node& script, const workflow::Reporter& reporter);

/// Checks the timeouts of GPU jobs, and whether pull requests gate and cancel those jobs.
void check_gpu_jobs(const workflow::Workflow& workflow, const workflow::Reporter& reporter);

/// Uses the scheduler to look for a scenario in which a rented instance is started and not stopped.
void check_instances(const workflow::WorkflowPtr& workflow, const workflow::Reporter& reporter);

}  // namespace heddle::lint
