#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/devices/probe.h"
#include "gpu/lease/ticket.h"

namespace heddle::lease {

struct GpuStatus {
  gpu::Gpu gpu;
  /// "free", "leased", "busy" or "quarantined".
  std::string state = "free";
  /// Why it is busy.
  std::string busy_with;
  /// Why it is quarantined, or would be at its next use; empty if it is healthy.
  std::string fault;
  /// What ends its quarantine.
  std::string remedy;
  std::optional<Ticket> holder;
  /// Those who wait for it, the first first.
  std::vector<Ticket> queue;
  std::optional<std::size_t> memory_used;
  std::optional<std::size_t> uncorrected_errors;
  gpu::Sensors sensors;
  gpu::ComputeMode compute_mode = gpu::ComputeMode::shared;
  std::optional<pid_t> mps_server;
  /// Why heddle cannot see other people's work on it; empty if it can.
  std::string why_unseen;
};

/// Only looks: it ends no process and quarantines nothing.
[[nodiscard]] std::vector<GpuStatus> survey(const gpu::Gpus& gpus);

}  // namespace heddle::lease
