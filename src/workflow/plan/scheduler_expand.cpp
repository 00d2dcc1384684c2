#include <algorithm>

#include "workflow/model/expand.h"
#include "workflow/plan/leg_setup.h"
#include "workflow/plan/scheduler.h"

namespace heddle::plan {

using expr::Object;
using expr::Value;
using protocol::Result;

void Scheduler::open_frame(Frame frame, const std::vector<bool>& selected) {
  Frame& opened = frames_.emplace_back(std::move(frame));
  if (opened.caller != nullptr) {
    opened.caller->called = &opened;
  } else {
    promised_jobs_ += opened.workflow->jobs.size();
  }
  ++open_frames_;
  for (const auto& job : opened.workflow->jobs) {
    Node& node = nodes_.emplace_back();
    node.frame = &opened;
    node.job = &job;
    node.waiting_for = job.needs.size();
    opened.nodes.push_back(&node);
  }
  for (std::size_t index = 0; index < opened.nodes.size(); ++index) {
    if (!selected.empty() && !selected[index]) continue;
    Node* node = opened.nodes[index];
    ++opened.open_nodes;
    for (const auto need : node->job->needs) opened.nodes[need]->dependants.push_back(node);
    if (node->waiting_for == 0) opened.first_nodes.push_back(node);
  }
  approach(opened);
}

Object Scheduler::contexts_of(const Node& node) const {
  return {{"github", invocations_[node.frame->invocation].github},
          {"vars", options_.vars},
          {"inputs", node.frame->inputs},
          {"needs", node.needs}};
}

Decision Scheduler::decide(const Node& node) const {
  if (aborted_) return {Truth::no, "the run was cancelled"};
  auto decision =
      decide_job(*node.job, node.outcome, contexts_of(node), node.frame->cancelled, options_.mode);
  const auto* caller = node.frame->caller;
  if (decision.truth == Truth::yes && caller != nullptr && caller->facts.uncertain)
    return {Truth::unknown, caller->facts.reason};
  return decision;
}

void Scheduler::expand(Node& node) {
  Object needs;
  for (const auto index : node.job->needs) {
    const Node& need = *node.frame->nodes[index];
    needs.set(need.job->id, need.outcome.context());
    node.outcome.inherit(need.job->id, need.outcome);
  }
  node.needs = std::move(needs);
  if (const auto& fate = node.frame->fate) {
    conclude_unexpanded(node, fate->result, fate->reason);
    return;
  }

  Decision decision;
  workflow::Strategy strategy{true, {}, {{}}};
  try {
    decision = decide(node);
    if (decision.truth == Truth::no) {
      conclude_unexpanded(node,
                          node.frame->cancelled || aborted_ ? Result::cancelled : Result::skipped,
                          decision.reason);
      return;
    }
    if (const auto& written = (*node.job)["strategy"]; written && options_.conditions_only()) {
      strategy.legs = {{Value::unknown(), {}}};
    } else if (written && overgrown_) {
      refuse_growth(node);
      return;
    } else if (written) {
      auto bindings = expr::Bindings::of(contexts_of(node));
      bindings.partial = options_.partial();
      strategy = workflow::expand_strategy(written, bindings);
    }
  } catch (const workflow::ExpansionError& error) {
    conclude_unexpanded(node, Result::failure, error.in(node.frame->workflow->file()));
    return;
  } catch (const expr::NotKnownYet& unknown) {
    if (decision.truth == Truth::yes)
      decision = {Truth::unknown, "its matrix is open: " + explain(unknown)};
    strategy.legs = {{Value::unknown(), {}}};
  }
  // A call counts for the jobs that it is about to add.
  const auto jobs_of_leg = node.job->called ? node.job->called->jobs.size() : 1;
  const auto added = std::max<std::size_t>(strategy.legs.size() * jobs_of_leg, 1) - 1;
  if (added > 0 && promised_jobs_ + added > workflow::kMaxJobs) {
    refuse_growth(node);
    return;
  }
  promised_jobs_ += added;
  add_legs(node, strategy, decision);
}

void Scheduler::refuse_growth(Node& node) {
  overgrown_ = true;
  conclude_unexpanded(node, Result::failure,
                      cat(locate(node.frame->workflow->file(), node.job->position),
                          ": the run would have more than ", workflow::kMaxJobs, " jobs"));
}

void Scheduler::add_legs(Node& node, const workflow::Strategy& strategy, const Decision& decision) {
  const auto total = strategy.legs.size();
  node.fail_fast = strategy.fail_fast;
  node.free_places = strategy.max_parallel.value_or(total);
  for (std::size_t index = 0; index < total; ++index) {
    const auto& matrix = strategy.legs[index];
    if (!options_.matrix_filter.empty()) filtered_.legs.push_back(matrix.values);
    if (!passes(options_.matrix_filter, matrix.values)) continue;
    const Value context = Object{{"fail-fast", node.fail_fast},
                                 {"job-index", index},
                                 {"job-total", total},
                                 {"max-parallel", node.free_places}};
    add_leg(node, matrix, matrix.values.is_unknown() ? matrix.values : context, decision);
  }
  if (node.legs.empty()) {
    conclude_without_legs(node, Result::skipped, "--matrix leaves none of its legs");
    return;
  }
  // Every leg is set up before one concludes, because fail-fast looks at them all.
  std::vector<std::optional<ConcludeJob>> early;
  for (auto* leg : node.legs) {
    early.push_back(prepare(*leg));
    if (!node.job->called) announce(*leg);
  }
  for (std::size_t index = 0; index < early.size(); ++index) {
    const auto& conclusion = early[index];
    if (conclusion && node.legs[index]->state != Leg::State::done)
      conclude(*node.legs[index], *conclusion);
  }
  release_legs(node);
}

Scheduler::Leg& Scheduler::add_leg(Node& node, const workflow::MatrixLeg& matrix, Value strategy,
                                   const Decision& decision) {
  const Frame& frame = *node.frame;
  Leg& leg = legs_.emplace_back();
  leg.node = &node;
  node.legs.push_back(&leg);
  ++node.open_legs;

  Object contexts = contexts_of(node);
  contexts.set_all(
      {{"secrets", frame.secrets}, {"strategy", std::move(strategy)}, {"matrix", matrix.values}});
  leg.contexts = std::move(contexts);

  auto& facts = leg.facts;
  const auto id_prefix = frame.caller == nullptr ? "" : frame.caller->facts.id + '/';
  facts.invocation = frame.invocation;
  facts.id = id_prefix + node.job->id;
  facts.name = options_.conditions_only() ? node.job->id : setup_of(leg).name(matrix.name_parts);
  if (frame.caller != nullptr) facts.name = cat(frame.caller->facts.name, " / ", facts.name);
  for (const auto need : node.job->needs)
    facts.needs.push_back(id_prefix + frame.workflow->jobs[need].id);
  if (facts.needs.empty() && frame.caller != nullptr) facts.needs = frame.caller->facts.needs;
  if (frame.caller != nullptr) {
    const auto& caller = frame.caller->facts;
    facts.callers = caller.callers;
    facts.callers.push_back({caller.workflow, caller.written, caller.matrix});
  }
  facts.workflow = frame.workflow;
  facts.written = node.job;
  facts.matrix = matrix.values;
  facts.reason = decision.reason.empty() && frame.caller != nullptr ? frame.caller->facts.reason
                                                                    : decision.reason;
  facts.uncertain = decision.truth == Truth::unknown;
  return leg;
}

LegSetup Scheduler::setup_of(const Leg& leg) const {
  return {*leg.node->frame->workflow, *leg.node->job, leg.contexts, options_.partial()};
}

std::optional<ConcludeJob> Scheduler::prepare(Leg& leg) const {
  const auto& job = *leg.node->job;
  auto& facts = leg.facts;
  if (options_.conditions_only() && !job.called) return std::nullopt;
  const auto setup = setup_of(leg);
  try {
    if (job.called) {
      const auto& top = invocations_[facts.invocation];
      leg.inputs = setup.call_inputs(
          top.github["event_name"].string() == "workflow_dispatch" ? top.inputs : Value());
      leg.secrets = setup.call_secrets();
      return std::nullopt;
    }
    if (job.uses && job.uses->kind == workflow::Reference::Kind::local) {
      facts.placement.reason = cat("there is no file ", quote(job.uses->path));
    } else if (job.uses) {
      facts.placement.reason =
          cat("the workflow that it calls could not be downloaded; give a copy with "
              "--local-repository ",
              shell_quote(cat(job.uses->repository, '@', job.uses->ref, "=FOLDER")));
    } else {
      leg.tolerates_failure = setup.tolerates_failure();
      setup.check_timeouts();
      const auto demand = setup.demand();
      facts.labels = demand.labels;
      facts.container_options = demand.container_options;
      facts.placement = options_.place(demand);
      facts.environment = setup.environment();
    }
  } catch (const workflow::ExpansionError& error) {
    return ConcludeJob{0, Result::failure, error.in(facts.workflow->file())};
  } catch (const expr::NotKnownYet& unknown) {
    if (!std::exchange(facts.uncertain, true))
      facts.reason = "its host is open: " + explain(unknown);
    return std::nullopt;
  }
  ConcludeJob left_out{.reason = facts.placement.reason, .no_host = facts.placement.host.empty()};
  if (!left_out.no_host) {
    if (facts.environment.empty() || !options_.why_not_approved) return std::nullopt;
    left_out = {.reason = options_.why_not_approved(facts, setup.program()), .not_approved = true};
    if (left_out.reason.empty()) return std::nullopt;
  }
  facts.uncertain = false;  // it will not run, whatever its condition comes to
  return left_out;
}

void Scheduler::conclude_unexpanded(Node& node, Result result, std::string reason) {
  if (!options_.matrix_filter.empty()) filtered_.unexpanded.push_back(node.job);
  conclude_without_legs(node, result, std::move(reason));
}

void Scheduler::conclude_without_legs(Node& node, Result result, std::string reason) {
  Leg& leg = add_leg(node, {}, {}, {});
  if (options_.mode == PlanMode::before_the_run && !node.job->uses &&
      !(*node.job)["runs-on"].has_expressions()) {
    const Demand demand{setup_of(leg).labels(), ""};
    leg.facts.labels = demand.labels;
    leg.facts.placement = options_.place(demand);
  }
  conclude(leg, {0, result, std::move(reason)});
}

}  // namespace heddle::plan
