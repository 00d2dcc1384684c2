#include "workflow/plan/scheduler.h"

#include <algorithm>

#include "workflow/model/expand.h"
#include "workflow/plan/leg_setup.h"

namespace heddle::plan {
namespace {

using expr::Object;
using protocol::Result;

/// The result of several jobs taken as one. With a part that had no host it is no success.
Result combine(const std::vector<Result>& results, bool incomplete) {
  const auto any = [&](Result wanted) {
    return std::ranges::find(results, wanted) != results.end();
  };
  if (any(Result::failure)) return Result::failure;
  if (any(Result::cancelled)) return Result::cancelled;
  return any(Result::success) && !incomplete ? Result::success : Result::skipped;
}

}  // namespace

Scheduler::Scheduler(std::vector<Invocation> invocations, SchedulerOptions options)
    : invocations_(std::move(invocations)), options_(std::move(options)) {}

Commands Scheduler::start() {
  for (std::size_t index = 0; index < invocations_.size(); ++index) {
    const auto& invocation = invocations_[index];
    open_frame({invocation.workflow.get(), index, nullptr, invocation.inputs, options_.secrets, {}},
               invocation.selected);
  }
  return settle();
}

Commands Scheduler::finish(int job, Result result, const Object& outputs) {
  Leg& leg = running_leg(job);
  conclude(leg, {job, result, result == Result::cancelled ? leg.cancel_reason : ""}, outputs);
  return settle();
}

Commands Scheduler::refuse(int job, std::string reason) {
  conclude(running_leg(job), {job, Result::skipped, std::move(reason), true});
  return settle();
}

Scheduler::Leg& Scheduler::running_leg(int job) {
  Leg& leg = *announced_.at(static_cast<std::size_t>(job) - 1);
  if (leg.state != Leg::State::running) throw Error(cat("job ", job, " is not running"));
  return leg;
}

Commands Scheduler::cancel() {
  for (auto& frame : frames_) {
    if (frame.caller == nullptr) cancel_frame(frame, "the run was cancelled");
  }
  return settle();
}

Commands Scheduler::abort() {
  aborted_ = true;
  for (auto& node : nodes_) cancel_legs(node, "the run was cancelled");
  return cancel();
}

Commands Scheduler::settle() {
  while (!agenda_.empty()) {
    const auto next = std::move(agenda_.front());
    agenda_.pop_front();
    next();
  }
  return std::exchange(commands_, {});
}

void Scheduler::announce(Leg& leg) {
  if (leg.facts.job != 0) return;
  announced_.push_back(&leg);
  leg.facts.job = static_cast<int>(announced_.size());
  commands_.emplace_back(leg.facts);
}

void Scheduler::release_legs(Node& node) {
  for (; node.next_leg < node.legs.size() && node.free_places > 0; ++node.next_leg) {
    Leg& leg = *node.legs[node.next_leg];
    if (leg.state != Leg::State::held) continue;
    --node.free_places;
    approach(leg);
  }
}

void Scheduler::launch(Leg& leg) {
  const auto& called = leg.node->job->called;
  leg.state = Leg::State::running;
  if (called) {
    open_frame({called.get(), leg.facts.invocation, &leg, leg.inputs, leg.secrets, {}}, {});
  } else {
    commands_.emplace_back(StartJob{leg.facts.job, options_.conditions_only()
                                                       ? protocol::JobProgram()
                                                       : setup_of(leg).program()});
  }
}

void Scheduler::conclude(Leg& leg, ConcludeJob conclusion, const Object& outputs) {
  Node& node = *leg.node;
  if (leg.state != Leg::State::held) ++node.free_places;
  leg.state = Leg::State::done;
  leave_group(leg.gate);
  conclusion.tolerated = conclusion.result == Result::failure && leg.tolerates_failure;
  leg.result = conclusion.tolerated ? Result::success : conclusion.result;
  node.incomplete |= conclusion.no_host || conclusion.not_approved;
  node.outcome.uncertain |= leg.facts.uncertain && options_.mode == PlanMode::before_the_run;
  // A leg that leaves an output empty erases nothing, and neither does a call that did not succeed.
  const bool may_replace = leg.called == nullptr || leg.result == Result::success;
  for (const auto& [name, value] : outputs) {
    const auto* earlier = node.outcome.outputs.find(name);
    if (earlier == nullptr || earlier->to_string().empty() ||
        (may_replace && !value.to_string().empty()))
      node.outcome.outputs.set(name, value);
  }
  if (leg.called == nullptr || !conclusion.reason.empty()) {
    announce(leg);
    conclusion.job = leg.facts.job;
    commands_.emplace_back(std::move(conclusion));
  }
  if (--node.open_legs == 0) {
    agenda_.emplace_back([this, &node] { close_node(node); });
  } else if (leg.result == Result::failure && node.fail_fast) {
    cancel_legs(node, cat(leg.facts.name, " failed, and the matrix has fail-fast"));
  } else {
    agenda_.emplace_back([this, &node] { release_legs(node); });
  }
}

void Scheduler::close_node(Node& node) {
  std::vector<Result> results;
  results.reserve(node.legs.size());
  for (const auto* leg : node.legs) results.push_back(leg->result);
  node.outcome.result = combine(results, node.incomplete);
  for (auto* dependant : node.dependants) {
    if (--dependant->waiting_for == 0)
      agenda_.emplace_back([this, dependant] { expand(*dependant); });
  }
  if (--node.frame->open_nodes == 0) close_frame(*node.frame);
}

void Scheduler::close_frame(Frame& frame) {
  --open_frames_;
  leave_group(frame.gate);
  if (frame.caller == nullptr) return;
  Node& calling = *frame.caller->node;
  std::vector<Result> results;
  Object jobs;
  bool incomplete = false;
  bool surely_runs = false;
  for (const auto* node : frame.nodes) {
    results.push_back(node->outcome.result);
    jobs.set(node->job->id, node->outcome.context());
    incomplete |= node->incomplete;
    surely_runs |= node->outcome.result != Result::skipped && !node->outcome.uncertain;
  }
  ConcludeJob conclusion{0, combine(results, incomplete), "", incomplete};
  calling.outcome.uncertain |= !surely_runs && conclusion.result != Result::skipped;

  auto bindings = expr::Bindings::of(expr::Object{{"github", invocations_[frame.invocation].github},
                                                  {"vars", options_.vars},
                                                  {"inputs", frame.inputs},
                                                  {"jobs", jobs}});
  bindings.partial = options_.partial();
  Object outputs;
  try {
    for (const auto& output : frame.workflow->trigger("workflow_call")["outputs"].entries) {
      outputs.set(output.key, value_or_unknown([&] {
                    return workflow::expand_string(output.value["value"], bindings);
                  }));
    }
  } catch (const workflow::ExpansionError& error) {
    conclusion = {0, Result::failure, error.in(frame.workflow->file())};
  }
  conclude(*frame.caller, std::move(conclusion), outputs);
}

void Scheduler::cancel_frame(Frame& frame, const std::string& reason) {
  if (std::exchange(frame.cancelled, true)) return;
  if (!frame.first_nodes.empty()) {
    frame.fate = {0, Result::cancelled, reason};
    begin(frame);
  }
  const auto still_wanted = [&](const Node& node) {
    try {
      return decide(node).truth != Truth::no;
    } catch (const workflow::ExpansionError&) {
      return false;
    }
  };
  for (auto* node : frame.nodes) {
    if (node->open_legs > 0 && !still_wanted(*node)) cancel_legs(*node, reason);
  }
}

void Scheduler::cancel_legs(Node& node, const std::string& reason) {
  for (auto* leg : node.legs) cancel_leg(*leg, reason);
}

void Scheduler::cancel_leg(Leg& leg, const std::string& reason) {
  if (leg.state == Leg::State::done || !leg.cancel_reason.empty()) return;
  leg.cancel_reason = reason;
  if (leg.state != Leg::State::running) {
    conclude(leg, {0, Result::cancelled, reason});
  } else if (leg.called != nullptr) {
    cancel_frame(*leg.called, reason);
  } else {
    commands_.emplace_back(CancelJob{leg.facts.job, reason});
  }
}

}  // namespace heddle::plan
