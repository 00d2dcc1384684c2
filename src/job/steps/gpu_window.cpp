#include "job/steps/gpu_window.h"

#include "job/log/stopped.h"
#include "protocol/codec.h"

namespace heddle::job {

GpuWindow::GpuWindow(const protocol::StepEnvironment& step_environment, GpuVariables& variables,
                     SupervisorClient& supervisor_client)
    : span_(step_environment.gpu_span),
      variables_(variables),
      supervisor_client_(supervisor_client) {
  bear_the_lease();
}

void GpuWindow::bear_the_lease() {
  if (!variables_.grant.tokens.empty())
    mark_ = std::make_unique<lease::LeaseTag>(split(variables_.grant.tokens, ',').back());
}

void GpuWindow::approach(std::size_t step) {
  due_ = !span_.empty() && !asked_ && step >= span_.front() && step <= span_.back();
}

void GpuWindow::open(bool job_is_sound) {
  due_ = false;
  asked_ = true;
  try {
    protocol::decode(supervisor_client_.ask(protocol::TakeGpus{job_is_sound}), variables_.grant);
    bear_the_lease();
  } catch (const Stopped&) {
    return;  // the job has been aborted, which the caller then finds
  }
}

void GpuWindow::leave(std::size_t step) {
  due_ = false;
  if (!mark_ || span_.empty() || step != span_.back()) return;
  const auto survivors = ProcessRunner::end_some([&](const ProcessInfo& child) {
    return child.zombie || lease::carries_token(child, mark_->token());
  });
  mark_.reset();
  variables_.grant.gpus.clear();
  variables_.grant.confined = false;  // it still has their device files
  tell(protocol::ReleaseGpus{!survivors.empty()});
}

void GpuWindow::report_usage() {
  if (!variables_.grant.gpus.empty()) tell(protocol::ReportUsage());
}

void GpuWindow::tell(const protocol::SupervisorRequest& request) {
  try {
    supervisor_client_.ask(request);
  } catch (const Stopped&) {
    return;  // the job supervisor lets go at the job's end
  }
}

}  // namespace heddle::job
