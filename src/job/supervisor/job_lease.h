#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gpu/devices/telemetry.h"
#include "job/isolation/interface/isolated_job.h"
#include "job/supervisor/slot_wait.h"
#include "protocol/supervisor_requests.h"

namespace heddle::job {

/// A job's lease, which lasts for all of the job or for the span of `gpu-steps`.
class JobLease final : public isolation::JobGpus {
 public:
  JobLease(const protocol::JobSpec& spec, SlotWait& slot_wait, JobLog& log);

  /// Skips the GPUs for which `obstacle` gives a reason. Returns false if too few are left, and
  /// that reason is then the `refusal`.
  [[nodiscard]] bool rule_out(const std::function<std::string(const gpu::Gpu&)>& obstacle);
  /// Waits until the job may start. Returns false if the job was cancelled, or has a `refusal`.
  [[nodiscard]] bool admit();
  /// Waits for the span's GPUs, or for a cancel. Throws `Error` if the GPUs can never be had.
  void take(bool job_is_sound);
  /// Reports how the step that is ending has used the GPUs.
  void report_usage();
  /// Releases the job's GPUs, if any. With `survivors`, the next job waits for those processes.
  void release(bool survivors);

  /// Returns the positions of the span's first and last step; empty if the job has no span.
  [[nodiscard]] const std::vector<std::size_t>& span() const { return span_; }
  [[nodiscard]] gpu::Gpus reachable() const override;
  [[nodiscard]] protocol::GpuGrant grant() const override;
  /// Returns why the job has no host after all, or an empty string if it has one.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

 private:
  void find_span();
  void settle_on_one_kind();
  bool claim();
  void watch(const std::vector<gpu::Telemetry::Subject>& subjects);
  void use_allocation();

  const protocol::JobSpec& spec_;
  SlotWait& slot_wait_;
  JobLog& log_;
  protocol::GpuRequest request_;
  std::vector<std::size_t> span_;
  bool claimed_ = false;
  std::string archs_;
  std::string refusal_;
  std::unique_ptr<lease::Lease> lease_;
  /// In a cluster's allocation, these take the place of the lease.
  std::vector<std::unique_ptr<gpu::Probe>> probes_;
  Instant allocated_at_ = kNever;
  std::unique_ptr<gpu::Telemetry> telemetry_;
};

}  // namespace heddle::job
