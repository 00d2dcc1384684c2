#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/fields.h"
#include "support/base/text.h"

namespace heddle::protocol {

constexpr std::string_view kNvidia = "nvidia";
constexpr std::string_view kAmd = "amd";

/// One thing that can be leased: a card, a MIG device or an AMD partition.
struct Gpu {
  /// What users see and type: the UUID, or the render node where there is no UUID of its own.
  std::string id;
  /// `kNvidia` or `kAmd`.
  std::string vendor;
  std::string model;
  /// "sm_90", "gfx942".
  std::string arch;
  /// In bytes; 0 if unknown.
  std::size_t memory = 0;
  bool integrated = false;
  /// The GPU's name in `CUDA_VISIBLE_DEVICES` or `HIP_VISIBLE_DEVICES`: a UUID, or else an index.
  std::string selector;
  /// The name of the GPU's lock, which is the same for every user, whatever their settings show.
  std::string key;
  /// The device file that a program opens to use it.
  std::string node;
  /// For a MIG device or a partition: the UUID of its card.
  std::string card;
  std::string pci;
  /// The GPU's handle for its driver: a UUID for NVML, or a folder of KFD. Empty without a driver.
  std::string source;
  /// For a MIG device: the numbers that lead to its capability files.
  std::optional<std::size_t> gpu_instance;
  std::optional<std::size_t> compute_instance;
  /// How many GPUs the driver lists, including this one; 0 if unknown.
  std::size_t machine_count = 0;

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("vendor", self.vendor);
    field("model", self.model);
    field("arch", self.arch);
    field("memory", self.memory);
    field("integrated", self.integrated);
    field("selector", self.selector);
    field("key", self.key);
    field("node", self.node);
    field("card", self.card);
    field("pci", self.pci);
    field("source", self.source);
    field("gpu_instance", self.gpu_instance);
    field("compute_instance", self.compute_instance);
    field("machine_count", self.machine_count);
  }
};
using Gpus = std::vector<Gpu>;

[[nodiscard]] inline Strings ids_of(const Gpus& gpus) {
  Strings ids;
  for (const auto& gpu : gpus) ids.push_back(gpu.id);
  return ids;
}

/// Where a machine's settings depart from NVIDIA's catalogue of Xids.
struct XidSettings {
  std::vector<std::size_t> ignored;
  std::vector<std::size_t> quarantining;

  static void fields(auto& self, auto&& field) {
    field("ignored", self.ignored);
    field("quarantining", self.quarantining);
  }
};

struct GpuRequest {
  /// The number of GPUs to lease, or 0 for no lease.
  std::size_t count = 0;
  /// The job takes any `count` of these GPUs that are of one kind.
  Gpus candidates;
  /// The vendors whose GPUs are hidden unless they are leased.
  Strings vendors;
  /// Do not wait for compute work that has no lease.
  bool share = false;
  /// The `gpu-steps` setting; empty to hold the GPUs throughout.
  Strings steps;
  std::string health_check;
  /// A cluster has granted `candidates`, so no lease is taken.
  bool allocated = false;
  XidSettings xids;

  HEDDLE_FIELDS(count, candidates, vendors, share, steps, health_check, allocated, xids)
};

/// The conditions under which a machine has room for one more job.
struct SlotRule {
  /// The most jobs at once, of all runs together.
  std::size_t machine_slots = 1;
  /// The most jobs at once of the run that `run` names; 0 if that run has no limit of its own.
  std::size_t run_slots = 0;
  std::string run;
  /// In bytes.
  std::size_t min_free_memory = 0;
  std::size_t min_free_disk = 0;
  std::string work_dir;

  HEDDLE_FIELDS(machine_slots, run_slots, run, min_free_memory, min_free_disk, work_dir)
};

}  // namespace heddle::protocol
