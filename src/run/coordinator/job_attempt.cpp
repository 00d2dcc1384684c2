#include "run/coordinator/job_attempt.h"

#include "run/setup/stored_request.h"
#include "support/base/overloaded.h"

namespace heddle::run {

JobAttempt::Report JobAttempt::receive(const protocol::Frame& frame) {
  auto& recorder = run_.recorder;
  Report report;
  std::visit(
      Overloaded{
          [&](const protocol::LogText& text) { on_log(frame.id, text.bytes); },
          [&](const protocol::JobEvent& event) {
            if (const auto* result = std::get_if<protocol::JobFinished>(&event)) {
              report = *result;
            } else {
              on_event(frame.id, event);
            }
          },
          [&](const protocol::FailureMark& mark) {
            recorder.mark_failure(job_, frame.id, mark.is_set);
          },
          [&](const protocol::Progress& progress) { recorder.note_activity(job_, progress); },
          [&](const protocol::ShellOutput& output) { run_.terminal.show(job_, output.bytes); },
          [&](const protocol::CoordinatorRequest& request) {
            open_request();
            report = request;
          },
          [&](const protocol::WithdrawRequest& withdrawal) { report = withdrawal; },
          [&](const hosts::Connected&) { run_.dispatcher.connected(job_); },
          [&](const hosts::Remark& remark) { recorder.record(job_, history::Notice{remark.text}); },
          [&](const hosts::Lost& lost) { report = lost; }},
      frame.as<hosts::FromWorker>());
  return report;
}

// A job that prints without end would fill the disk. Its clean-up steps still run, unlogged.
void JobAttempt::on_log(int step, std::string_view bytes) {
  if (log_.is_exceeded()) return;
  run_.recorder.log(job_, step, bytes);
  log_.used += bytes.size();
  if (log_.is_exceeded()) run_.children.send(worker_, protocol::Cancel());
}

void JobAttempt::on_event(int step, const protocol::JobEvent& event) {
  std::visit(Overloaded{[&](const protocol::StepSurroundings& around) {
                          run_.recorder.record(job_, store_surroundings(around, run_.variables),
                                               step);
                        },
                        [&](const auto& each) { run_.recorder.record(job_, each, step); }},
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
}

void JobAttempt::open_request() {
  if (std::exchange(has_open_request_, true)) throw Error(protocol::kOutOfTurn);
  run_.dispatcher.wait_for_instance(job_, true);
}

void JobAttempt::reply(const protocol::Reply& reply) {
  if (!std::exchange(has_open_request_, false)) return;
  run_.dispatcher.wait_for_instance(job_, false);
  run_.children.send(worker_, reply);
}

void JobAttempt::cancel() {
  interruption_ = AttemptState::Interruption::cancelled;
  run_.children.send(worker_, protocol::Cancel());
}

void JobAttempt::recall() {
  if (interruption_ == AttemptState::Interruption::none)
    interruption_ = AttemptState::Interruption::recalled;
  run_.children.send(worker_, protocol::Recall());
}

void JobAttempt::abort() const {
  run_.children.send(worker_, protocol::Abort());
}

void JobAttempt::send_to_shell(const protocol::Terminal& input) const {
  run_.children.send(worker_, input);
}

}  // namespace heddle::run
