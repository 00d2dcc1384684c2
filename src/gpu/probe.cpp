#include "gpu/probe.h"

#include "base/files.h"
#include "gpu/amd.h"
#include "gpu/nvidia.h"

namespace heddle::gpu {

std::vector<pid_t> Occupancy::workers() const {
  std::vector<pid_t> pids;
  for (const auto& client : clients) {
    if (client.computes) pids.push_back(client.pid);
  }
  return pids;
}

std::optional<std::size_t> Occupancy::unowned_memory() const {
  if (!memory_used || !accounts_for_memory) return std::nullopt;
  std::size_t rest = *memory_used;
  for (const auto& client : clients) {
    if (!client.memory) return std::nullopt;
    rest -= std::min(rest, *client.memory);
  }
  return rest;
}

std::string Probe::errors_since(std::optional<std::size_t> before) {
  const auto errors = before ? uncorrected_errors() : std::nullopt;
  if (!before || !errors || *errors <= *before) return {};
  return cat("it had ", count_of(*errors - *before, "uncorrected ECC error"));
}

std::unique_ptr<Probe> open_probe(const Gpu& gpu) {
  if (gpu.source.empty()) return std::make_unique<Probe>();
  return gpu.vendor == kAmd ? open_amd_probe(gpu) : open_nvidia_probe(gpu);
}

std::string describe_processes(const std::vector<pid_t>& pids) {
  constexpr std::size_t kMostShown = 3;
  Strings shown;
  for (std::size_t at = 0; at < std::min(pids.size(), kMostShown); ++at) {
    const auto name = printable(read_attribute(cat("/proc/", pids[at], "/comm")));
    shown.push_back(name.empty() ? cat(pids[at]) : cat(pids[at], " (", name, ')'));
  }
  return cat(pids.size() == 1 ? "process " : "processes ", join(shown),
             pids.size() > kMostShown ? " and more" : "");
}

}  // namespace heddle::gpu
