#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/devices/gpu_requirement.h"

namespace heddle::hosts {

/// One of Slurm's generic resources, such as "gpu", "gpu:h100" or "gpu:h100:2".
struct Gres {
  std::string name = "gpu";
  std::string type;
  std::size_t count = 1;

  /// Of a list, the first.
  [[nodiscard]] static Gres parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  /// Whether its type is a MIG device's, such as "a100_3g.20gb".
  [[nodiscard]] bool is_mig() const { return mig_gigabytes() > 0; }
  [[nodiscard]] std::size_t mig_gigabytes() const;
  /// What its type tells about the GPU; nothing is guessed.
  [[nodiscard]] gpu::Gpu gpu() const;
};

/// Nodes that are alike, as in one line of `sinfo`.
struct NodeGroup {
  std::string partition;
  bool is_up = false;
  std::string time_limit;
  std::string gres;
  std::string state;
  std::size_t count = 0;
  /// The most that a job can have on one of them.
  std::size_t cpus = 0;

  [[nodiscard]] bool takes_jobs() const;
  /// Its resources of that name.
  [[nodiscard]] std::vector<Gres> resources(std::string_view name) const;
};
using NodeGroups = std::vector<NodeGroup>;

/// The type to ask for with `wanted`, which has none, so as to get what `requirement` means. Empty
/// if any will do, or none fits. Throws `Error` if a job for several GPUs could only get MIG
/// devices.
[[nodiscard]] std::string choose_type(const Gres& wanted, const gpu::GpuRequirement& requirement,
                                      const NodeGroups& nodes);

/// How many CPUs to ask for with `wanted`, whose count is 0 for a job without GPUs. Every node that
/// has those GPUs has that many, and a fair share is left for its other GPUs.
[[nodiscard]] std::size_t default_cpus(const Gres& wanted, const NodeGroups& nodes);

}  // namespace heddle::hosts
