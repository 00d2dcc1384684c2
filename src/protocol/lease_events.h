#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "support/base/text.h"

// What a worker reports about slots and GPUs. As with events.h, the names are the journal's.
namespace heddle::protocol {

/// The job waits for a slot or for GPUs. This event is sent again whenever the reason changes.
struct JobWaiting {
  static constexpr std::string_view kType = "job-waiting";
  std::string reason;
  /// Another job could use the slot meanwhile.
  bool for_gpus = false;

  static void fields(auto& self, auto&& field) {
    field("reason", self.reason);
    field("for_gpus", self.for_gpus);
  }
};

/// Ends a wait, also one that was given up.
struct JobWaited {
  static constexpr std::string_view kType = "job-waited";
  double seconds = 0;

  static void fields(auto& self, auto&& field) { field("seconds", self.seconds); }
};

struct GpusLeased {
  static constexpr std::string_view kType = "gpus-leased";
  Strings gpus;
  std::string model;
  std::string arch;
  /// Other compute work was tolerated, so timings are not to be trusted.
  bool shared = false;
  /// The GPUs are held only for the span of `gpu-steps`.
  bool for_span = false;

  static void fields(auto& self, auto&& field) {
    field("gpus", self.gpus);
    field("model", self.model);
    field("arch", self.arch);
    field("shared", self.shared);
    field("for_span", self.for_span);
  }
};

/// One GPU during the current step. A reading that the GPU does not give is null.
struct GpuUsage {
  static constexpr std::string_view kType = "gpu-usage";
  std::string gpu;
  double seconds = 0;
  /// The mean, in percent.
  std::optional<double> utilization;
  /// In bytes, of all users of the GPU.
  std::optional<std::size_t> peak_memory;
  std::optional<double> mean_watts;
  std::optional<double> peak_celsius;
  /// Every cause of throttling that was seen.
  std::optional<Strings> throttling;
  /// Whether a program opened the GPU. Null if none was seen, but a brief one could be missed.
  std::optional<bool> opened;

  static void fields(auto& self, auto&& field) {
    field("gpu", self.gpu);
    field("seconds", self.seconds);
    field("utilization", self.utilization);
    field("peak_memory", self.peak_memory);
    field("mean_watts", self.mean_watts);
    field("peak_celsius", self.peak_celsius);
    field("throttling", self.throttling);
    field("opened", self.opened);
  }
};

struct GpusReleased {
  static constexpr std::string_view kType = "gpus-released";
  /// The time held, times the number of GPUs.
  double gpu_seconds = 0;

  static void fields(auto& self, auto&& field) { field("gpu_seconds", self.gpu_seconds); }
};

struct GpuQuarantined {
  static constexpr std::string_view kType = "gpu-quarantined";
  std::string gpu;
  std::string reason;
  /// This is false for a fault that the job found while it looked for a GPU.
  bool used_by_job = false;

  static void fields(auto& self, auto&& field) {
    field("gpu", self.gpu);
    field("reason", self.reason);
    field("used_by_job", self.used_by_job);
  }
};

}  // namespace heddle::protocol
