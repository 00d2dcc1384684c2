#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "protocol/gpus.h"

namespace heddle::gpu {

using protocol::Gpu;
using protocol::Gpus;
using protocol::kAmd;
using protocol::kNvidia;

/// The vendor of an accelerator that heddle cannot lease.
constexpr std::string_view kOtherVendor = "other";

/// The GPUs that a job asks for. Every entry of every list must hold.
struct GpuRequirement {
  /// 0 if none is asked for.
  std::size_t count = 0;
  Strings vendors;
  /// In lower case and without spaces: "h100", "rtxa6000", "mi355".
  Strings models;
  /// "sm_86", "gfx942", or a family, in which "?" is any character and "/" means "or": "gfx120?".
  Strings archs;

  /// These also ask for one GPU at least, and for the vendor if the name tells it.
  void add_vendor(std::string_view vendor);
  void add_model(std::string_view model);
  void add_arch(std::string_view arch);
  void add(const GpuRequirement& other);

  [[nodiscard]] bool fits(const Gpu& gpu) const;
  /// "2 NVIDIA H100 GPUs", "1 GPU".
  [[nodiscard]] std::string describe() const;

  static void fields(auto& self, auto&& field) {
    field("count", self.count);
    field("vendors", self.vendors);
    field("models", self.models);
    field("archs", self.archs);
  }
};

/// Splits `gpus` into the sets from which one job can have several: one vendor, one architecture.
/// A process can use only one MIG device, so for `count` above 1 those are left out, as are sets
/// that are too small.
[[nodiscard]] std::vector<Gpus> groups_for(const Gpus& gpus, std::size_t count);

/// "4 NVIDIA H100 (sm_90) and 1 AMD Radeon 890M (gfx1150)"; "none".
[[nodiscard]] std::string describe(const Gpus& gpus);

}  // namespace heddle::gpu
