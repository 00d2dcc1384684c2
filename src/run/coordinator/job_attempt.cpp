#include "run/coordinator/job_attempt.h"

#include "protocol/codec.h"
#include "protocol/messages.h"
#include "run/setup/stored_request.h"
#include "support/base/overloaded.h"

namespace heddle::run {

using protocol::FrameType;

JobAttempt::Report JobAttempt::receive(const protocol::Frame& frame) {
  switch (frame.type) {
    case FrameType::log:
      on_log(frame.payload);
      return {};
    case FrameType::event:
      return on_event(protocol::parse_job_event(frame.payload));
    case FrameType::request:
      return on_request(protocol::unpack<protocol::SupervisorRequest>(frame.payload));
    case FrameType::terminal:
      run_.terminal.show(job_, frame.payload);
      return {};
    case FrameType::progress:
      run_.recorder.note_activity(job_, protocol::unpack<protocol::Progress>(frame.payload));
      return {};
    case FrameType::recall:
      return RequestWithdrawn();
    case FrameType::note:
      return on_note(protocol::unpack<hosts::Note>(frame.payload));
    default:
      throw Error("it sent a message out of turn");
  }
}

// A job that prints without end would fill the disk. Its clean-up steps still run, unlogged.
void JobAttempt::on_log(std::string_view bytes) {
  if (log_.is_exceeded()) return;
  run_.recorder.log(job_, bytes);
  log_.used += bytes.size();
  if (log_.is_exceeded()) run_.children.send(worker_, FrameType::cancel);
}

JobAttempt::Report JobAttempt::on_event(const protocol::JobEvent& event) {
  if (const auto* result = std::get_if<protocol::JobFinished>(&event)) return *result;
  std::visit(Overloaded{[&](const protocol::StepSurroundings& around) {
                          run_.recorder.record(job_, store_surroundings(around, run_.variables));
                        },
                        [&](const auto& each) { run_.recorder.record(job_, each); }},
             event);
  auto& dispatcher = run_.dispatcher;
  std::visit(
      Overloaded{[&](const protocol::JobWaiting& wait) { dispatcher.park(job_, wait.for_gpus); },
                 [&](const protocol::JobWaited&) { dispatcher.park(job_, false); },
                 [&](const protocol::GpusLeased& lease) { dispatcher.leased(job_, lease.gpus); },
                 [&](const protocol::GpusReleased&) { dispatcher.released(job_); },
                 [&](const protocol::StepStarted&) { phase_ = AttemptState::Phase::running_steps; },
                 [&](const protocol::JobPaused& pause) { run_.terminal.open(job_, pause); },
                 [&](const protocol::JobUnpaused& end) { run_.terminal.close(job_, end); },
                 [](const auto&) {}},
      event);
  return {};
}

JobAttempt::Report JobAttempt::on_note(const hosts::Note& note) const {
  if (const auto* lost = std::get_if<hosts::Lost>(&note)) return *lost;
  if (std::holds_alternative<hosts::Connected>(note)) run_.dispatcher.connected(job_);
  if (const auto* remark = std::get_if<hosts::Remark>(&note))
    run_.recorder.record(job_, history::Notice{remark->text});
  return {};
}

JobAttempt::Report JobAttempt::on_request(protocol::SupervisorRequest request) {
  if (std::exchange(has_open_request_, true)) throw Error("it sent a message out of turn");
  run_.dispatcher.wait_for_instance(job_, true);
  return {std::move(request)};
}

void JobAttempt::reply(const protocol::Reply& reply) {
  if (!std::exchange(has_open_request_, false)) return;
  run_.dispatcher.wait_for_instance(job_, false);
  run_.children.send(worker_, FrameType::reply, protocol::pack(reply));
}

void JobAttempt::cancel() {
  interruption_ = AttemptState::Interruption::cancelled;
  run_.children.send(worker_, FrameType::cancel);
}

void JobAttempt::recall() {
  if (interruption_ == AttemptState::Interruption::none)
    interruption_ = AttemptState::Interruption::recalled;
  run_.children.send(worker_, FrameType::recall);
}

void JobAttempt::abort() const {
  run_.children.send(worker_, FrameType::abort);
}

void JobAttempt::send_to_shell(const protocol::Terminal& input) const {
  run_.children.send(worker_, FrameType::terminal, protocol::pack(input));
}

}  // namespace heddle::run
