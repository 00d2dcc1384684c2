#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.h"

namespace heddle::gpu {

enum class Vendor : std::uint8_t { any, nvidia, amd, other };

/// What the labels of `runs-on` say about the machine that they want.
struct LabelReading {
  /// "Windows" or "macOS"; empty for Linux.
  std::string system;
  /// As GitHub names it: "X64", "ARM64", ...; empty for any.
  std::string architecture;
  /// 0 if none is asked for.
  int gpus = 0;
  Vendor vendor = Vendor::any;
};

/// Goes by whole words, so `amd64` is not AMD. `rocm` alone names a toolkit and asks for no GPU.
[[nodiscard]] LabelReading read_labels(const Strings& labels);

}  // namespace heddle::gpu
