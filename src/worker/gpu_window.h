#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/telemetry.h"
#include "worker/admission.h"

namespace heddle::worker {

/// The part of a job in which it holds its GPUs: all of it, or the span of `gpu-steps`.
class GpuWindow {
 public:
  /// Ends the worker's children that the filter selects, and returns those that survive.
  using Reaper = std::function<std::vector<pid_t>(const ChildFilter&)>;

  GpuWindow(const protocol::JobSpec& spec, Admission& admission, JobLog& log);

  /// Waits until the job may start. False if it was cancelled, or has a `refusal`.
  [[nodiscard]] bool admit();
  /// Before and after each of the job's own steps, whether it runs or not.
  void approach(std::size_t step);
  void leave(std::size_t step, const Reaper& reap);
  /// Whether the current step is in the span, and the GPUs have not been asked for.
  [[nodiscard]] bool is_due() const { return due_; }
  /// Waits for the GPUs, or for a cancel. Throws `Error` if they can never be had.
  /// `job_is_sound` says that it has not failed so far: one that has is not excused by a refusal.
  void open_span(bool job_is_sound);
  /// At the end of a step that is reported by itself.
  void report_usage();
  /// Lets go of the GPUs, if it has them. The job's processes have been ended but for `survivors`.
  void close(const std::vector<pid_t>& survivors);

  /// Whether heddle decides which GPUs the job sees.
  [[nodiscard]] bool is_in_charge() const { return !request_.vendors.empty(); }
  [[nodiscard]] std::size_t count() const { return request_.count; }
  /// Sets the GPU variables of a process that starts now.
  void equip(StringMap& environment) const;
  /// Why the job has no host after all; empty if it has.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

 private:
  struct Span {
    std::size_t first;
    std::size_t last;
  };

  void find_span();
  void settle_on_one_kind();
  bool open();

  const protocol::JobSpec& spec_;
  Admission& admission_;
  JobLog& log_;
  protocol::GpuRequest request_;
  std::optional<Span> span_;
  bool due_ = false;
  bool asked_ = false;
  std::string archs_;
  std::string refusal_;
  std::unique_ptr<lease::Lease> lease_;
  std::unique_ptr<gpu::Telemetry> telemetry_;
};

}  // namespace heddle::worker
