#include "workflow/lint/scenario.h"

#include <set>

#include "support/base/overloaded.h"
#include "workflow/plan/scheduler.h"

namespace heddle::lint {
namespace {

using expr::Value;
using protocol::Result;
using Disruption = Scenario::Disruption;

const Value& unknown_github(const std::string& event) {
  thread_local std::map<std::string, Value> by_event;
  const auto [known, is_new] = by_event.try_emplace(event, Value::unknown());
  if (!is_new || event.empty() || event == "workflow_call") return known->second;
  expr::Object github;
  for (const auto& key : plan::github_context({}, {}).keys()) github.set(key, Value::unknown());
  for (const auto& key : words("workflow workflow_ref workflow_sha run_id run_number"))
    github.set(key, Value::unknown());
  github.set("event_name", event);
  return known->second = std::move(github);
}

expr::Object unknown_outputs(const workflow::Job& job) {
  expr::Object outputs;
  for (const auto& output : job["outputs"].entries) outputs.set(output.key, Value::unknown());
  return outputs;
}

}  // namespace

std::string Scenario::describe() const {
  switch (disruption) {
    case Disruption::cancel:
      return cat("the run is cancelled while ", quote(job), " runs");
    case Disruption::failure:
      return cat(quote(job), " fails");
    case Disruption::timeout:
      return cat(quote(job), " times out");
    default:
      return "every job succeeds";
  }
}

std::vector<SimulatedJob> simulate(const workflow::WorkflowPtr& workflow,
                                   const Scenario& scenario) {
  plan::Scheduler scheduler(
      {{workflow, unknown_github(scenario.event), Value::unknown(), {}}},
      {Value::unknown(), Value::unknown(), {}, nullptr, plan::PlanMode::simulation});
  std::vector<SimulatedJob> jobs;
  std::deque<plan::StartJob> running;
  std::set<int> stopped;
  const auto job_at = [&](int number) -> SimulatedJob& {
    return jobs.at(static_cast<std::size_t>(number) - 1);
  };
  const auto take = [&](plan::Commands commands) {
    for (auto& command : commands) {
      std::visit(Overloaded{[&](plan::AddJob& added) { jobs.push_back({std::move(added)}); },
                            [&](plan::StartJob& start) {
                              job_at(running.emplace_back(std::move(start)).job).started = true;
                            },
                            [&](plan::CancelJob& cancel) { stopped.insert(cancel.job); },
                            [&](plan::ConcludeJob& end) {
                              job_at(end.job).result = end.result;
                              job_at(end.job).reason = end.reason;
                            },
                            [](auto&) {}},
                 command);
    }
  };
  for (take(scheduler.start()); !running.empty(); running.pop_front()) {
    const int number = running.front().job;
    const auto disruption =
        job_at(number).facts.id == scenario.job ? scenario.disruption : Disruption::none;
    if (disruption == Disruption::cancel) take(scheduler.cancel());
    auto result = disruption == Disruption::failure ? Result::failure : Result::success;
    if (disruption == Disruption::timeout || stopped.contains(number)) result = Result::cancelled;
    take(scheduler.finish(number, result, unknown_outputs(*job_at(number).facts.written)));
  }
  return jobs;
}

expr::Bindings unknown_bindings(const std::string& event) {
  expr::Bindings bindings;
  bindings.partial = true;
  bindings.context = [event](std::string_view name) {
    return name == "github" ? unknown_github(event) : Value::unknown();
  };
  return bindings;
}

std::vector<const workflow::Job*> with_ancestors(const workflow::Workflow& workflow,
                                                 const workflow::Job& job) {
  const auto selected = plan::select_jobs(workflow, {job.id});
  std::vector<const workflow::Job*> jobs;
  for (std::size_t index = 0; index < selected.size(); ++index) {
    if (selected[index]) jobs.push_back(&workflow.jobs[index]);
  }
  return jobs;
}

}  // namespace heddle::lint
