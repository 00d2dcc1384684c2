#include "run/advice/suggestions.h"

#include <algorithm>

#include "run/setup/selection.h"
#include "support/os/files.h"
#include "workflow/expr/template.h"
#include "workflow/lint/gpu_jobs.h"
#include "workflow/model/filter_pattern.h"
#include "workflow/model/inputs.h"

namespace heddle::run {
namespace {

using plan::JobForecast;
using workflow::Node;
using workflow::Workflow;
using TriggerEvents = std::vector<TriggerEvent>;

/// Bounds the search in a workflow with many labels, types and inputs.
constexpr std::size_t kMostForOneEvent = 200;

/// Collects the labels that a condition asks a pull request to have.
void collect_labels(const expr::Expression& node, Strings& labels) {
  using Kind = expr::Expression::Kind;
  if (node.kind == Kind::negation || node.kind == Kind::not_equal || node.kind == Kind::index)
    return;
  for (const auto& operand : node.operands) collect_labels(operand, labels);
  for (std::size_t side = 0; side < 2 && node.operands.size() == 2; ++side) {
    const auto& text = node.operands[side].value.string();
    if (!text.empty() && !has(labels, text) &&
        contains(ascii_lower(to_text(node.operands[1 - side])), ".label"))
      labels.push_back(text);
  }
}

void collect_labels(const Workflow& workflow, Strings& labels) {
  for (const auto& job : workflow.jobs) {
    if (job.called) collect_labels(*job.called, labels);
    collect_labels(job["if"].as_condition().expression(), labels);
  }
}

/// Returns a name that the filter selects, with `filler` for its wildcards, or an empty string.
std::string example_for(const Node& patterns, std::string_view filler) {
  const workflow::Filter filter(patterns.texts());
  for (const auto& pattern : patterns.texts()) {
    auto name =
        replace_all(replace_all(replace_all(pattern, "**/", ""), "**", filler), "*", filler);
    name = replace_all(replace_all(name, "[0-9]+", "1"), "[0-9]", "1");
    if (filter.selects(name)) return name;
  }
  return {};
}

/// Adds, for each event so far, one variant for each of `values`.
void vary(TriggerEvents& triggers, const Strings& values, const auto& apply) {
  for (std::size_t index = 0, count = triggers.size(); index < count; ++index) {
    for (const auto& value : values) {
      if (value.empty() || triggers.size() >= kMostForOneEvent) continue;
      TriggerEvent variant = triggers[index];
      apply(variant, value);
      triggers.push_back(std::move(variant));
    }
  }
}

void vary_inputs(TriggerEvents& triggers, const Node& declared) {
  for (const auto& input : declared.entries) {
    const auto type = workflow::input_type(input.value);
    const auto values =
        type == "boolean" ? Strings{"true", "false"} : input.value["options"].texts();
    if (input.value["required"].scalar.truthy() && !input.value["default"]) {
      const auto* placeholder = type == "number" ? "1" : "VALUE";
      for (auto& trigger : triggers)
        trigger.inputs[input.key] = values.empty() ? placeholder : values[0];
    }
    vary(triggers, values, [&](TriggerEvent& trigger, const std::string& value) {
      trigger.inputs[input.key] = value;
    });
  }
}

TriggerEvents for_event(const Workflow& workflow, const std::string& event) {
  const auto& filters = workflow.trigger(event);
  TriggerEvents triggers(1);
  triggers[0].event.name = event;
  if (event.starts_with("pull_request")) {
    Strings labels;
    collect_labels(workflow, labels);
    vary(triggers, labels,
         [](TriggerEvent& trigger, const std::string& label) { trigger.event.labels = {label}; });
    if (labels.size() > 1) triggers.emplace_back(triggers[0]).event.labels = labels;
  }
  vary(triggers, filters["types"].texts(),
       [](TriggerEvent& trigger, const std::string& type) { trigger.event.action = type; });
  const auto branch = example_for(filters["branches"], "1");
  if (event == "push") {
    const auto tag = example_for(filters["tags"], "1");
    vary(triggers, {branch, tag.empty() ? tag : "refs/tags/" + tag},
         [](TriggerEvent& trigger, const std::string& ref) { trigger.event.ref = ref; });
  } else {
    vary(triggers, {branch},
         [](TriggerEvent& trigger, const std::string& base) { trigger.event.base = base; });
  }
  const auto file = filters["paths-ignore"] ? "file" : example_for(filters["paths"], "file");
  vary(triggers, {file},
       [](TriggerEvent& trigger, const std::string& path) { trigger.changed = {path}; });
  vary_inputs(triggers, filters["inputs"]);
  return triggers;
}

/// Lower is better. Making up a changed file is the last resort.
auto rank(const TriggerEvent& trigger) {
  static const Strings preferred = {"pull_request", "push", "workflow_dispatch", "merge_group",
                                    "schedule"};
  const auto& event = trigger.event;
  const auto flags = event.labels.size() + trigger.inputs.size() + (event.action.empty() ? 0U : 1U);
  return std::tuple(!trigger.changed.empty(), !event.base.empty() || !event.ref.empty(),
                    std::ranges::find(preferred, event.name) - preferred.begin(), flags);
}

/// Returns events that might trigger `workflow` and let its jobs run, built from the values in its
/// filters and conditions. The most natural events come first.
TriggerEvents alternatives(const Workflow& workflow) {
  TriggerEvents all;
  for (const auto& event : workflow.events()) {
    if (event != "workflow_call")
      std::ranges::move(for_event(workflow, event), std::back_inserter(all));
  }
  std::ranges::stable_sort(all, {}, rank);
  return all;
}

bool would_run(const JobForecast& job) {
  return job.runs != plan::Truth::no || job.no_host;
}

/// Returns the user's own command with another event. Secrets and `--env` are left for the user to
/// add.
std::string command_for(const Project& project, const workflow::Workflow& workflow,
                        const TriggerEvent& trigger) {
  const auto& request = project.request;
  Strings parts = {"heddle", "run", trigger.event.name};
  const auto add = [&](const char* flag, const Strings& values) {
    for (const auto& value : values) {
      if (!value.empty()) parts.insert(parts.end(), {flag, shell_quote(value)});
    }
  };
  add("--action", {trigger.event.action});
  add("--pr-label", trigger.event.labels);
  add("--ref", {trigger.event.ref});
  add("--base", {trigger.event.base});
  add("--changed", trigger.changed);
  for (const auto& [name, value] : trigger.inputs) add("--input", {cat(name, '=', value)});

  if (trigger.event.name == "workflow_dispatch") add("--input", request.inputs.assignments);
  add("--input-file", {request.inputs.file});
  add("--var", request.vars.assignments);
  add("--var-file", {request.vars.file});
  add("--matrix", request.matrix);
  add("-C", {request.directory});
  const auto listens = [&](const workflow::WorkflowPtr& other) {
    return has(other->events(), trigger.event.name);
  };
  if (!request.workflows.empty() || std::ranges::count_if(project.files.workflows, listens) > 1) {
    add("-W", {relative_path(resolve_path(project.repository.root, workflow.file()),
                             current_directory())});
  }
  add("-j", request.jobs);
  add("-P", request.platforms);
  add("--config", {request.config_file});
  add("--local-repository", request.local_repositories);
  add("--skip-step", request.skip_steps);
  add("--gpu", request.gpus);
  add("--mount", request.mounts);
  return join(parts, " ");
}

/// Returns the jobs of `workflow` on that event, or none if the event does not trigger it.
std::vector<JobForecast> try_trigger(const Project& project, const workflow::WorkflowPtr& workflow,
                                     const TriggerEvent& trigger) {
  try {
    auto decided = decide_triggers(project.repository, {workflow}, trigger);
    if (decided[0].trigger.triggered) forecast_jobs(project, trigger, decided);
    return std::move(decided[0].jobs);
  } catch (const InvalidInput&) {
    return {};
  }
}

bool runs(const std::vector<JobForecast>& jobs, const std::string& id) {
  return std::ranges::any_of(
      jobs, [&](const JobForecast& job) { return job.facts.id == id && would_run(job); });
}

Strings gpu_jobs_left_out(const Project& project, const plan::WorkflowForecast& forecast) {
  Strings ids;
  const auto& selected = project.request.jobs;
  for (const auto& job :
       plan::forecast_untriggered(*forecast.workflow, project.scheduler_options().place)) {
    const auto& facts = job.facts;
    if (has(ids, facts.id) || runs(forecast.jobs, facts.id) ||
        (!selected.empty() && !has(selected, split(facts.id, '/')[0])))
      continue;
    if (facts.placement.gpus > 0 || lint::wants_gpu(*facts.workflow, *facts.written))
      ids.push_back(facts.id);
  }
  return ids;
}

}  // namespace

std::vector<output::Suggestion> suggest_commands(
    const Project& project, const std::vector<plan::WorkflowForecast>& forecast) {
  const bool nothing_runs =
      std::ranges::none_of(forecast, [](const auto& each) { return each.trigger.triggered; });
  std::vector<output::Suggestion> suggestions;
  for (const auto& each : forecast) {
    auto missing = gpu_jobs_left_out(project, each);
    const bool any_job_will_do = missing.empty();
    if (any_job_will_do && !nothing_runs) continue;
    for (auto& trigger : alternatives(*each.workflow)) {
      std::erase_if(trigger.inputs, [&](const auto& input) {
        return project.variables.inputs.contains(input.first);
      });
      const auto jobs = try_trigger(project, each.workflow, trigger);
      Strings reached;
      std::ranges::copy_if(missing, std::back_inserter(reached),
                           [&](const auto& id) { return runs(jobs, id); });
      if (any_job_will_do ? std::ranges::none_of(jobs, would_run) : reached.empty()) continue;
      std::erase_if(missing, [&](const auto& id) { return has(reached, id); });
      suggestions.push_back({each.workflow->file(), std::move(reached),
                             command_for(project, *each.workflow, trigger)});
      if (missing.empty()) break;
    }
  }
  return suggestions;
}

}  // namespace heddle::run
