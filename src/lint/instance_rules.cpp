#include <algorithm>
#include <optional>

#include "lint/instances.h"
#include "lint/passes.h"
#include "lint/scenario.h"
#include "plan/decision.h"

namespace heddle::lint {
namespace {

using protocol::Result;
using workflow::Job;
using workflow::Node;
using workflow::Position;
using workflow::Workflow;
using Mishap = Scenario::Mishap;

const Node* find_step(const Job& job, InstanceRole role) {
  const auto& steps = job["steps"].items;
  const auto found = std::ranges::find(steps, role, instance_role);
  return found == steps.end() ? nullptr : &*found;
}

bool has_role(const Job& job, InstanceRole role) {
  return find_step(job, role) != nullptr ||
         (job.called && std::ranges::any_of(job.called->jobs, [&](const Job& inner) {
            return has_role(inner, role);
          }));
}

/// Whether a step may run once its job has that status.
bool may_run(const Node& step, Result status, const std::string& event) {
  auto bindings = unknown_bindings(event);
  bindings.call = [status](std::string_view name, const expr::Array&) -> expr::Value {
    return name == "hashfiles" ? expr::Value::unknown()
                               : name == "always" || name == name_of(status);
  };
  const expr::Condition condition(step["if"].text());
  return (status == Result::success || !condition.implies_success()) &&
         plan::decide(condition.expression(), bindings).truth != plan::Truth::no;
}

/// A start that fails leaves no instance, so a failed job has one only if a later step can fail.
bool leaves_instance(const PlayedJob& job, const Node& start, const std::string& event) {
  const auto& steps = (*job.facts.written)["steps"].items;
  const bool may_fail_later = std::any_of(&start + 1, steps.data() + steps.size(),
                                          [](const Node& step) { return !step["if"]; });
  return job.started && may_run(start, Result::success, event) &&
         (job.result != Result::failure || may_fail_later);
}

bool follows(const PlayedJob& later, const PlayedJob& earlier) {
  if (later.facts.workflow != earlier.facts.workflow) return true;
  const auto chain = with_ancestors(*later.facts.workflow, *later.facts.written);
  return std::ranges::find(chain, earlier.facts.written) != chain.end();
}

struct Leak {
  /// What to change, if it is written in this workflow.
  std::optional<Position> position;
  std::string why;
  std::string hint;
};

/// Nothing if some job stops the instance that `starter` leaves.
std::optional<Leak> find_leak(const Workflow& workflow, const std::vector<PlayedJob>& jobs,
                              const PlayedJob& starter, const Scenario& scenario) {
  std::optional<Leak> leak;
  for (const auto& job : jobs) {
    const auto& written = *job.facts.written;
    if (!has_role(written, InstanceRole::stops) || !follows(job, starter)) continue;
    const auto* stop = find_step(written, InstanceRole::stops);
    // Nothing can be done about a stop job that itself fails.
    const bool own_mishap =
        &job != &starter && job.facts.id == scenario.job && scenario.mishap != Mishap::cancel;
    if (job.started && stop != nullptr &&
        (own_mishap || may_run(*stop, job.result, scenario.event)))
      return std::nullopt;
    if (job.started && stop != nullptr) {
      leak = {
          stop->position, cat("the step that stops it, in ", quote(job.facts.id), ", is skipped"),
          &job == &starter ? "give that step \"if: always()\"" : "give its job \"if: always()\""};
    } else {
      leak = {written["if"] ? written["if"].position : written.position,
              cat(quote(job.facts.id), " is skipped because ", job.reason),
              "give that job \"if: always()\", and let its stop step cope with an instance that "
              "never came up"};
    }
    if (job.facts.workflow != &workflow) leak->position.reset();
  }
  if (leak || has(workflow.events(), "workflow_call")) return leak;  // a caller may stop it
  return Leak{std::nullopt, "no later job or step stops it",
              "add a job with \"if: always()\" that does"};
}

/// The most ordinary first.
std::vector<Scenario> scenarios_for(const workflow::WorkflowPtr& workflow,
                                    const std::string& event) {
  std::vector<Scenario> scenarios = {{event, Mishap::none, ""}};
  Strings ids;
  for (const auto& job : play(workflow, scenarios[0])) {
    if (job.started && !has(ids, job.facts.id)) ids.push_back(job.facts.id);
  }
  for (const auto mishap : {Mishap::cancel, Mishap::failure, Mishap::timeout}) {
    for (const auto& id : ids) scenarios.push_back({event, mishap, id});
  }
  return scenarios;
}

}  // namespace

void check_instances(const workflow::WorkflowPtr& workflow, const workflow::Reporter& reporter) {
  Strings reported;
  const auto examine = [&](const Scenario& scenario) {
    const auto jobs = play(workflow, scenario);
    for (const auto& job : jobs) {
      const auto& id = job.facts.id;
      const auto* start = find_step(*job.facts.written, InstanceRole::starts);
      if (start == nullptr || has(reported, id) || !leaves_instance(job, *start, scenario.event))
        continue;
      const auto leak = find_leak(*workflow, jobs, job, scenario);
      if (!leak) continue;
      reported.push_back(id);
      const auto fallback = job.facts.workflow == workflow.get()
                                ? start->position
                                : workflow->find_job(split(id, '/')[0])->position;
      reporter.warning(leak->position.value_or(fallback), "instance-leak",
                       cat("if ", scenario.describe(), ", the instance that ", quote(id),
                           " starts is never stopped: ", leak->why),
                       leak->hint);
    }
  };
  if (std::ranges::none_of(workflow->jobs,
                           [](const Job& job) { return has_role(job, InstanceRole::starts); }))
    return;
  try {
    for (const auto& event : workflow->events()) {
      for (const auto& scenario : scenarios_for(workflow, event)) examine(scenario);
    }
  } catch (const Error&) {
    return;  // a malformed condition, which the schema has reported
  }
}

}  // namespace heddle::lint
