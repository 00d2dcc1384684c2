#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

/// What the project needs of a GPU's runtime. gpu.cu has it for CUDA and HIP, and cpu.cpp for a
/// machine without a GPU. A call that fails throws `std::runtime_error`.
namespace device {

/// "CUDA", "HIP" or "CPU". The extension calls this, and with PyTorch before 2.7 its `std::string`
/// may be another type than this library's.
std::string_view backend();
/// The model of the device in use.
std::string model();

enum class Memory : std::uint8_t { host, pinned, device };

using Allocation = std::unique_ptr<void, void (*)(void*)>;
Allocation allocate(Memory memory, std::size_t bytes);

/// Uninitialized, and of exactly this size, so that a sanitizer sees any access beyond it.
template <typename Element>
class Buffer {
 public:
  Buffer(Memory memory, std::size_t count)
      : bytes_(count * sizeof(Element)), allocation_(allocate(memory, bytes_)) {}

  Element* data() const { return static_cast<Element*>(allocation_.get()); }
  std::size_t bytes() const { return bytes_; }

 private:
  std::size_t bytes_;
  Allocation allocation_;
};

/// A `cudaStream_t` or `hipStream_t`. Null is the default stream.
using StreamHandle = void*;
/// Its work runs in order, and may not have begun until `synchronize`.
using Stream = std::unique_ptr<void, void (*)(StreamHandle)>;

Stream make_stream();
void synchronize(StreamHandle stream);
/// What `waiter` gets from now on runs after all that `other` has got so far.
void wait_for(StreamHandle waiter, StreamHandle other);

/// Between any two kinds of memory.
void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream);
/// Copies `height` rows of `width` bytes that are a pitch apart, and leaves the padding alone.
void copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t width, std::size_t height, StreamHandle stream);

}  // namespace device
