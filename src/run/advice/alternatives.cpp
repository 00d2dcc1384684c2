#include "run/advice/alternatives.h"

#include <algorithm>

#include "workflow/expr/template.h"
#include "workflow/model/filter_pattern.h"
#include "workflow/model/inputs.h"

namespace heddle::run {
namespace {

using workflow::Node;
using workflow::Workflow;
using Occasions = std::vector<Occasion>;

/// Bounds the search in a workflow with many labels, types and inputs.
constexpr std::size_t kMostForOneEvent = 200;

/// The labels that a condition asks a pull request to have.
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

/// A name that a filter selects, with `filler` for its wildcards; empty if none is found.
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

/// Adds, for each occasion so far, one variant for each of `values`.
void vary(Occasions& occasions, const Strings& values, const auto& apply) {
  for (std::size_t index = 0, count = occasions.size(); index < count; ++index) {
    for (const auto& value : values) {
      if (value.empty() || occasions.size() >= kMostForOneEvent) continue;
      Occasion variant = occasions[index];
      apply(variant, value);
      occasions.push_back(std::move(variant));
    }
  }
}

void vary_inputs(Occasions& occasions, const Node& declared) {
  for (const auto& input : declared.entries) {
    const auto type = workflow::input_type(input.value);
    const auto values =
        type == "boolean" ? Strings{"true", "false"} : input.value["options"].texts();
    if (input.value["required"].scalar.truthy() && !input.value["default"]) {
      const auto* placeholder = type == "number" ? "1" : "VALUE";
      for (auto& occasion : occasions)
        occasion.inputs[input.key] = values.empty() ? placeholder : values[0];
    }
    vary(occasions, values,
         [&](Occasion& occasion, const std::string& value) { occasion.inputs[input.key] = value; });
  }
}

Occasions for_event(const Workflow& workflow, const std::string& event) {
  const auto& trigger = workflow.trigger(event);
  Occasions occasions(1);
  occasions[0].event.name = event;
  if (event.starts_with("pull_request")) {
    Strings labels;
    collect_labels(workflow, labels);
    vary(occasions, labels,
         [](Occasion& occasion, const std::string& label) { occasion.event.labels = {label}; });
    if (labels.size() > 1) occasions.emplace_back(occasions[0]).event.labels = labels;
  }
  vary(occasions, trigger["types"].texts(),
       [](Occasion& occasion, const std::string& type) { occasion.event.action = type; });
  const auto branch = example_for(trigger["branches"], "1");
  if (event == "push") {
    const auto tag = example_for(trigger["tags"], "1");
    vary(occasions, {branch, tag.empty() ? tag : "refs/tags/" + tag},
         [](Occasion& occasion, const std::string& ref) { occasion.event.ref = ref; });
  } else {
    vary(occasions, {branch},
         [](Occasion& occasion, const std::string& base) { occasion.event.base = base; });
  }
  const auto file = trigger["paths-ignore"] ? "file" : example_for(trigger["paths"], "file");
  vary(occasions, {file},
       [](Occasion& occasion, const std::string& path) { occasion.changed = {path}; });
  vary_inputs(occasions, trigger["inputs"]);
  return occasions;
}

/// Lower is better. Making up a changed file is the last resort.
auto rank(const Occasion& occasion) {
  static const Strings preferred = {"pull_request", "push", "workflow_dispatch", "merge_group",
                                    "schedule"};
  const auto& event = occasion.event;
  const auto flags =
      event.labels.size() + occasion.inputs.size() + (event.action.empty() ? 0U : 1U);
  return std::tuple(!occasion.changed.empty(), !event.base.empty() || !event.ref.empty(),
                    std::ranges::find(preferred, event.name) - preferred.begin(), flags);
}

}  // namespace

std::vector<Occasion> alternatives(const Workflow& workflow) {
  Occasions all;
  for (const auto& event : workflow.events()) {
    if (event != "workflow_call")
      std::ranges::move(for_event(workflow, event), std::back_inserter(all));
  }
  std::ranges::stable_sort(all, {}, rank);
  return all;
}

}  // namespace heddle::run
