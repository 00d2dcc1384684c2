#pragma once

#include <optional>
#include <string>

#include "gpu/devices/inventory.h"
#include "gpu/lease/quarantine.h"

namespace heddle::hosts {

/// A host's GPUs as a run finds them. This machine's drivers are asked once, and only when a job
/// wants a GPU.
class HostGpus {
 public:
  HostGpus() : HostGpus(gpu::Inventory(), {}) {}
  explicit HostGpus(std::optional<gpu::Gpus> declared) : declared_(std::move(declared)) {}
  HostGpus(gpu::Inventory inventory, lease::Quarantine quarantined)
      : inventory_(std::move(inventory)), quarantined_(std::move(quarantined)) {}

  [[nodiscard]] const gpu::Inventory& inventory() const;
  [[nodiscard]] const Strings& vendors() const;

  struct Offer {
    protocol::GpuRequest request;
    /// The reason why no GPUs can be offered; empty if `request` is valid.
    std::string refusal;
    /// Whether `--gpu`, or a label in the host's settings, could still place the job here.
    bool may_be_overridden = false;
  };

  /// Returns GPUs that meet `required` and as much of `wanted` as possible. `--gpu` overrides both.
  [[nodiscard]] Offer offer(const gpu::GpuRequirement& required,
                            const gpu::GpuRequirement& wanted) const;

  /// The GPUs that `--gpu` names.
  gpu::Gpus chosen;
  /// The host's name in messages.
  std::string host = "this machine";

 private:
  [[nodiscard]] const lease::Quarantine& quarantined() const;
  [[nodiscard]] std::string describe_lack(const gpu::GpuRequirement& requirement) const;

  std::optional<gpu::Gpus> declared_;
  mutable std::optional<gpu::Inventory> inventory_;
  mutable std::optional<lease::Quarantine> quarantined_;
  mutable std::optional<Strings> vendors_;
};

}  // namespace heddle::hosts
