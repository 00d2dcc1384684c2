#include "workflow/model/expand.h"
#include "workflow/plan/scheduler.h"

namespace heddle::plan {

using protocol::Result;

void Scheduler::approach(Frame& frame) {
  try {
    frame.gate = join_group({&frame}, frame.workflow->root["concurrency"],
                            expr::Object{{"github", invocations_[frame.invocation].github},
                                         {"vars", options_.vars},
                                         {"inputs", frame.inputs}});
  } catch (const workflow::ExpansionError& error) {
    frame.fate = {0, Result::failure, error.in(frame.workflow->file())};
  }
  if (frame.gate == 0) begin(frame);
}

void Scheduler::approach(Leg& leg) {
  leg.state = Leg::State::pending;
  try {
    leg.gate = join_group({nullptr, &leg}, (*leg.node->job)["concurrency"], leg.contexts);
  } catch (const workflow::ExpansionError& error) {
    conclude(leg, {0, Result::failure, error.in(leg.facts.workflow->file())});
    return;
  }
  if (leg.gate == 0) launch(leg);
}

std::size_t Scheduler::join_group(Gate gate, const workflow::Node& key,
                                  const expr::Value& contexts) {
  const auto rule = options_.partial() ? std::nullopt : read_concurrency(key, contexts);
  if (!rule) return 0;
  const auto check_not_held_by = [&](std::size_t above) {
    if (above == 0 || !equals_ignoring_case(gates_[above - 1].group, rule->group)) return;
    throw workflow::ExpansionError(
        key.position, cat("deadlock: the concurrency group ", quote(rule->group),
                          " is held by the workflow or job around this one; give each its own"));
  };
  for (const Frame* frame = gate.leg == nullptr ? gate.frame : gate.leg->node->frame;;
       frame = frame->caller->node->frame) {
    check_not_held_by(frame->gate);
    if (frame->caller == nullptr) break;
    check_not_held_by(frame->caller->gate);
  }
  gate.group = rule->group;
  commands_.emplace_back(JoinGroup{gates_.size() + 1, gate.leg == nullptr ? 0 : gate.leg->facts.job,
                                   gate.leg == nullptr ? "workflow " + gate.frame->workflow->file()
                                                       : "job " + gate.leg->facts.name,
                                   *rule});
  gates_.push_back(std::move(gate));
  return gates_.size();
}

void Scheduler::leave_group(std::size_t gate) {
  if (gate == 0) return;
  gates_[gate - 1].left = true;
  commands_.emplace_back(LeaveGroup{gate});
}

void Scheduler::begin(Frame& frame) {
  for (auto* node : std::exchange(frame.first_nodes, {}))
    agenda_.emplace_back([this, node] { expand(*node); });
}

Commands Scheduler::admit(std::size_t gate) {
  const auto [frame, leg, group, left] = gates_.at(gate - 1);
  if (frame != nullptr) begin(*frame);
  if (leg != nullptr && leg->state == Leg::State::pending) launch(*leg);
  return settle();
}

Commands Scheduler::supersede(std::size_t gate, const std::string& reason) {
  const auto [frame, leg, group, left] = gates_.at(gate - 1);
  if (frame != nullptr && !left) cancel_frame(*frame, reason);
  if (leg != nullptr) cancel_leg(*leg, reason);
  return settle();
}

}  // namespace heddle::plan
