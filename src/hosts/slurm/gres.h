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

  /// Parses a resource. If `text` is a list, parses only its first entry.
  [[nodiscard]] static Gres parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  /// Returns whether the type is that of a MIG device, such as "a100_3g.20gb".
  [[nodiscard]] bool is_mig() const { return mig_gigabytes() > 0; }
  [[nodiscard]] std::size_t mig_gigabytes() const;
  /// Returns what the type says about the GPU. Nothing is guessed.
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
  /// The most CPUs that a job can have on one of the nodes.
  std::size_t cpus = 0;

  [[nodiscard]] bool takes_jobs() const;
  /// Returns the resources called `name` that each of the nodes has.
  [[nodiscard]] std::vector<Gres> resources(std::string_view name) const;
};
using NodeGroups = std::vector<NodeGroup>;

/// Returns the type to add to `wanted`, which has none, so that the job gets GPUs that fit
/// `requirement`. Returns an empty string if any type will do or none fits. Throws `Error` if a job
/// for several GPUs could get only MIG devices.
[[nodiscard]] std::string choose_type(const Gres& wanted, const gpu::GpuRequirement& requirement,
                                      const NodeGroups& nodes);

/// Returns how many CPUs to ask for with `wanted`, whose count is 0 for a job without GPUs. Every
/// node with such GPUs has that many CPUs, and keeps a fair share for its other GPUs.
[[nodiscard]] std::size_t default_cpus(const Gres& wanted, const NodeGroups& nodes);

}  // namespace heddle::hosts
