#include "gpu/devices/probe.h"

#include <algorithm>

#include "gpu/devices/amd.h"
#include "gpu/devices/nvidia.h"
#include "support/os/files.h"

namespace heddle::gpu {

std::vector<pid_t> Occupancy::compute_pids() const {
  std::vector<pid_t> pids;
  for (const auto& client : clients) {
    if (client.computes) pids.push_back(client.pid);
  }
  return pids;
}

std::optional<std::size_t> Occupancy::unlisted_memory() const {
  if (!memory_used) return std::nullopt;
  std::size_t rest = *memory_used;
  for (const auto& client : clients) rest -= std::min(rest, client.memory.value_or(0));
  return rest;
}

std::optional<std::size_t> Occupancy::unowned_memory() const {
  const bool is_measured =
      std::ranges::all_of(clients, [](const Client& client) { return client.memory.has_value(); });
  return accounts_for_memory && why_unseen.empty() && is_measured ? unlisted_memory()
                                                                  : std::nullopt;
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

std::string describe_prohibition(const Gpu& gpu) {
  return cat("in the compute mode Prohibited, so no program can use it; run \"sudo nvidia-smi -i ",
             shell_quote(printable(gpu.card.empty() ? gpu.id : gpu.card)), " -c DEFAULT\"");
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
