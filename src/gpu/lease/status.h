#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/devices/probe.h"
#include "gpu/lease/ticket.h"

namespace heddle::lease {

/// The current state of one GPU, as `heddle gpus` and `heddle doctor` show it.
struct GpuStatus {
  gpu::Gpu gpu;
  /// "free", "leased", "busy" or "quarantined".
  std::string state = "free";
  /// What is using the GPU, if it is busy.
  std::string busy_with;
  /// Why the GPU is quarantined, or would be at its next use; empty if it is healthy.
  std::string fault;
  /// Advice on how to end the GPU's quarantine.
  std::string remedy;
  std::optional<Ticket> holder;
  /// The tickets that wait for the GPU, in order of arrival.
  std::vector<Ticket> queue;
  std::optional<std::size_t> memory_used;
  std::optional<std::size_t> uncorrected_errors;
  gpu::Sensors sensors;
  gpu::ComputeMode compute_mode = gpu::ComputeMode::shared;
  std::optional<pid_t> mps_server;
  /// Why heddle cannot see other people's work on the GPU; empty if it can.
  std::string why_unseen;
};

/// Returns the status of each GPU. Ends no process and quarantines no GPU.
[[nodiscard]] std::vector<GpuStatus> survey(const gpu::Gpus& gpus);

}  // namespace heddle::lease
