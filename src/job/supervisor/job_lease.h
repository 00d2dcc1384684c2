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

  /// Passes over the GPUs for which `obstacle` gives a reason. False if too few are left, and that
  /// reason is then the `refusal`.
  [[nodiscard]] bool rule_out(const std::function<std::string(const gpu::Gpu&)>& obstacle);
  /// Waits until the job may start. False if it was cancelled, or has a `refusal`.
  [[nodiscard]] bool admit();
  /// For the span: waits for the GPUs, or for a cancel. Throws `Error` if they can never be had.
  void take(bool job_is_sound);
  /// At the end of a step.
  void report_usage();
  /// Lets go of the GPUs, if it has them. With `survivors`, the next taker waits for those.
  void release(bool survivors);

  /// The positions of the span's first and last step; empty if it holds its GPUs throughout.
  [[nodiscard]] const std::vector<std::size_t>& span() const { return span_; }
  [[nodiscard]] gpu::Gpus reachable() const override;
  [[nodiscard]] protocol::GpuGrant grant() const override;
  /// Why the job has no host after all; empty if it has.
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
