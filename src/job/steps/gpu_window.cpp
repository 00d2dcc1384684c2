#include "job/steps/gpu_window.h"

#include "job/log/stopped.h"
#include "protocol/codec.h"

namespace heddle::worker {

GpuWindow::GpuWindow(const protocol::Scene& scene, GpuVariables& variables, Errands& errands)
    : span_(scene.gpu_span), variables_(variables), errands_(errands) {
  bear_the_lease();
}

void GpuWindow::bear_the_lease() {
  if (!variables_.grant.tokens.empty())
    mark_ = std::make_unique<lease::Mark>(split(variables_.grant.tokens, ',').back());
}

void GpuWindow::approach(std::size_t step) {
  due_ = !span_.empty() && !asked_ && step >= span_.front() && step <= span_.back();
}

void GpuWindow::open(bool job_is_sound) {
  due_ = false;
  asked_ = true;
  try {
    protocol::decode(errands_.ask(protocol::TakeGpus{job_is_sound}), variables_.grant);
    bear_the_lease();
  } catch (const Stopped&) {
    return;  // the job has been aborted, which the caller then finds
  }
}

void GpuWindow::leave(std::size_t step) {
  due_ = false;
  if (!mark_ || span_.empty() || step != span_.back()) return;
  const auto survivors = exec::Host::end_some([&](const ProcessInfo& child) {
    return child.zombie || lease::bears(child, mark_->token());
  });
  mark_.reset();
  variables_.grant.gpus.clear();
  variables_.grant.confined = false;  // it still has their device files
  tell(protocol::ReleaseGpus{!survivors.empty()});
}

void GpuWindow::report_usage() {
  if (!variables_.grant.gpus.empty()) tell(protocol::ReportUsage());
}

void GpuWindow::tell(const protocol::Errand& errand) {
  try {
    errands_.ask(errand);
  } catch (const Stopped&) {
    return;  // the warden lets go at the job's end
  }
}

}  // namespace heddle::worker
