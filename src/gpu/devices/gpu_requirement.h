#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "protocol/gpus.h"
#include "support/base/fields.h"

namespace heddle::gpu {

using protocol::Gpu;
using protocol::Gpus;
using protocol::kAmd;
using protocol::kNvidia;

/// The vendor of an accelerator that heddle cannot lease.
constexpr std::string_view kOtherVendor = "other";

/// The GPUs that a job asks for. A GPU fits only if it matches every entry of every list.
struct GpuRequirement {
  /// The number of GPUs; 0 if the job needs none.
  std::size_t count = 0;
  Strings vendors;
  /// Model names in lower case and without spaces: "h100", "rtxa6000", "mi355".
  Strings models;
  /// Architectures such as "sm_86" and "gfx942", or patterns such as "gfx120?" and "sm_70/sm_72",
  /// in which "?" matches any character and "/" means "or".
  Strings archs;

  /// `add_vendor`, `add_model` and `add_arch` also raise `count` to at least 1. `add_model` and
  /// `add_arch` also add the vendor, if the name implies one.
  void add_vendor(std::string_view vendor);
  void add_model(std::string_view model);
  void add_arch(std::string_view arch);
  void add(const GpuRequirement& other);

  [[nodiscard]] bool fits(const Gpu& gpu) const;
  /// Returns text such as "2 NVIDIA H100 GPUs" or "1 GPU".
  [[nodiscard]] std::string describe() const;

  HEDDLE_FIELDS(count, vendors, models, archs)
};

/// Splits `gpus` into groups of one vendor and one architecture. All GPUs of a job come from one
/// group, so groups with fewer than `count` GPUs are left out. If `count` is above 1, MIG devices
/// are left out too, because a process can use only one of them.
[[nodiscard]] std::vector<Gpus> groups_for(const Gpus& gpus, std::size_t count);

/// Returns text such as "4 NVIDIA H100 (sm_90) and 1 AMD Radeon 890M (gfx1150)", or "none".
[[nodiscard]] std::string describe(const Gpus& gpus);

}  // namespace heddle::gpu
