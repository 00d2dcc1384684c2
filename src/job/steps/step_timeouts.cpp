#include "job/steps/step_timeouts.h"

#include <algorithm>

namespace heddle::job {

using Level = Interrupts::Level;

StepTimeouts::Running::Running(StepTimeouts& supervisor, double timeout_seconds,
                               std::function<bool()> still_wanted)
    : supervisor_(supervisor),
      deadline_(now() + timeout_seconds),
      still_wanted_(std::move(still_wanted)) {
  if (!supervisor.running_.empty())
    deadline_ = std::min(deadline_, supervisor.running_.back()->deadline_);
  supervisor.running_.push_back(this);
  supervisor.stopping_for_timeout_ = false;
}

bool StepTimeouts::may_continue() {
  const auto level = interrupts_.check();
  if (level != Level::none && job_.status != protocol::Result::cancelled) cancel();
  if (level == Level::abort) {
    for (auto* step : running_) step->cancelled_ = true;
  }
  return level != Level::abort;
}

// As on GitHub, a running step goes on if its condition still holds now that the job is cancelled.
void StepTimeouts::cancel() {
  job_.status = protocol::Result::cancelled;
  if (interrupts_.timed_out())
    log_.marked_line("error", "the job has run out of time (timeout-minutes)");
  for (auto* step : running_) {
    step->cancelled_ = !step->still_wanted_();
    if (step->cancelled_ && step->inner_) step->inner_->status = protocol::Result::cancelled;
  }
}

std::vector<int> StepTimeouts::prepare_to_wait() {
  log_.flush();
  return interrupts_.descriptors();
}

Instant StepTimeouts::deadline() const {
  return stopping_for_timeout_ || running_.empty() ? kNever : running_.back()->deadline_;
}

StopRequest StepTimeouts::review() {
  stopping_for_timeout_ = !running_.empty() && running_.back()->timed_out();
  if (!may_continue()) return StopRequest::now;
  const bool cancelled =
      running_.empty() ? job_.status == protocol::Result::cancelled : running_.back()->cancelled_;
  return cancelled || stopping_for_timeout_ ? StopRequest::gently : StopRequest::no;
}

}  // namespace heddle::job
