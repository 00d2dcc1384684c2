#include "worker/gpu_window.h"

#include <algorithm>

#include "base/error.h"
#include "gpu/visibility.h"
#include "workflow/step.h"

namespace heddle::worker {

GpuWindow::GpuWindow(const protocol::JobSpec& spec, Admission& admission, JobLog& log)
    : spec_(spec), admission_(admission), log_(log), request_(spec.gpus) {}

bool GpuWindow::admit() {
  if (request_.count > 0) find_span();
  if (!span_) return open();
  settle_on_one_kind();
  return refusal_.empty() && admission_.claim({}).granted;
}

void GpuWindow::find_span() {
  const auto steps = workflow::read_steps(spec_.program.steps);
  std::vector<std::size_t> named;
  for (const auto& name : request_.steps) {
    Strings names;
    const auto before = named.size();
    for (std::size_t at = 0; at < steps.size(); ++at) {
      if (steps[at].answers_to(name)) named.push_back(at);
      names.push_back(steps[at].written_name());
    }
    if (named.size() > before) continue;
    log_.warn(cat("gpu-steps: this job has no step ", quote(name),
                  ", so it holds its GPUs throughout; ", suggest(name, names, "it has")));
    return;
  }
  if (!named.empty()) span_ = {std::ranges::min(named), std::ranges::max(named)};
}

// What the steps before the span build must fit the GPUs that the job gets later.
void GpuWindow::settle_on_one_kind() {
  const auto quarantined = lease::read_quarantine();
  refusal_ = lease::quarantine_refusal(request_.candidates, request_.count, quarantined);
  if (!refusal_.empty()) return;
  const auto healthy = [&](const gpu::Gpus& group) {
    return std::ranges::count_if(group,
                                 [&](const auto& gpu) { return !quarantined.contains(gpu.id); });
  };
  request_.candidates =
      std::ranges::max(gpu::groups_for(request_.candidates, request_.count), {}, healthy);
  archs_ = lease::archs_of(request_.candidates);
}

bool GpuWindow::open() {
  asked_ = true;
  auto outcome = admission_.claim(request_);
  refusal_ = std::move(outcome.refusal);
  lease_ = std::move(outcome.lease);
  if (!lease_) return outcome.granted;
  const auto gpus = lease_->gpus();
  archs_ = lease::archs_of(gpus);
  log_.report(protocol::GpusLeased{protocol::ids_of(gpus), gpus[0].model, gpus[0].arch,
                                   request_.share, span_.has_value()});
  std::vector<gpu::Telemetry::Subject> subjects;
  for (const auto& item : lease_->items()) subjects.push_back({item.gpu, item.probe.get()});
  telemetry_ = std::make_unique<gpu::Telemetry>(subjects);
  return true;
}

void GpuWindow::approach(std::size_t step) {
  due_ = span_ && !asked_ && step >= span_->first && step <= span_->last;
}

void GpuWindow::open_span(bool job_is_sound) {
  due_ = false;
  if (!open() && !refusal_.empty())
    throw Error(job_is_sound ? refusal_ : std::exchange(refusal_, ""));
}

void GpuWindow::leave(std::size_t step, const Reaper& reap) {
  due_ = false;
  if (!lease_ || !span_ || step != span_->last) return;
  close(reap([&](const ProcessInfo& child) { return child.zombie || lease_->is_borne_by(child); }));
}

void GpuWindow::report_usage() {
  if (!lease_ || !telemetry_) return;
  for (auto& usage : telemetry_->take()) log_.report(std::move(usage));
}

void GpuWindow::close(const std::vector<pid_t>& survivors) {
  if (!lease_) return;
  if (telemetry_) telemetry_->stop();
  log_.flush();
  auto report = lease_->release(survivors, [&] { return admission_.is_aborted(); });
  lease_.reset();
  for (auto& warning : report.warnings) log_.warn(std::move(warning));
  for (auto& gpu : report.quarantined) log_.report(std::move(gpu));
  log_.report(protocol::GpusReleased{report.gpu_seconds});
}

void GpuWindow::equip(StringMap& environment) const {
  if (lease_) {
    lease_->equip(environment);
  } else {
    gpu::confine(environment, {}, request_.vendors);
  }
  if (request_.count > 0) environment.try_emplace("HEDDLE_GPU_ARCHS", archs_);
}

}  // namespace heddle::worker
