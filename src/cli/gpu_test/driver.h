#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "support/base/text.h"

namespace heddle::gpu_test {

/// The threads in each block of the kernel.
constexpr unsigned kBlockSize = 256;

/// Returns what the kernel computes from the value at `index`.
[[nodiscard]] constexpr std::uint32_t squared_plus_index(std::uint32_t value, std::uint32_t index) {
  return (value * value) + index;
}

/// A vendor's interface for computing, loaded at run time so that no toolkit is needed. Everything
/// throws `Error`, which names the call that has failed.
class Driver {
 public:
  virtual ~Driver() = default;

  /// Lists the GPUs that this process can use, in their order: NVIDIA's by UUID, AMD's by PCI
  /// address.
  [[nodiscard]] virtual Strings devices() = 0;
  /// Loads the kernel onto a device, and takes and fills that much of its memory. Only the end of
  /// the process frees that memory, as with a job that is killed.
  virtual void open(int device, std::size_t bytes) = 0;
  /// Applies `squared_plus_index` on the open device, `rounds` times. The size is a multiple of
  /// `kBlockSize`.
  virtual void compute(std::span<std::uint32_t> values, int rounds) = 0;
};

[[nodiscard]] std::unique_ptr<Driver> load_cuda();
[[nodiscard]] std::unique_ptr<Driver> load_hip();

}  // namespace heddle::gpu_test
