// Checks that copies move exactly the bytes that they are asked to, in the order of their streams.

#include <algorithm>
#include <array>
#include <iostream>
#include <stdexcept>
#include <vector>

#include "device/program.h"
#include "transport/memories.h"

namespace {

using device::Memory;
using Bytes = std::vector<unsigned char>;

/// No pattern has this byte.
constexpr unsigned char kUntouched = 255;

/// Its period is a prime, so that a copy which is off by a power of two shows.
Bytes pattern(std::size_t size, std::size_t start = 0) {
  Bytes bytes(size);
  for (std::size_t at = 0; at < size; ++at)
    bytes[at] = static_cast<unsigned char>((start + at) % 251);
  return bytes;
}

/// Memory of any kind whose content the test can set and read.
class Region : public device::Buffer<unsigned char> {
 public:
  Region(Memory memory, const Bytes& content) : Buffer(memory, content.size()) {
    device::copy(data(), content.data(), bytes(), nullptr);
    device::synchronize(nullptr);
  }

  bool holds(const Bytes& expected, const std::string& after) const {
    Bytes content(bytes());
    device::copy(content.data(), data(), bytes(), nullptr);
    device::synchronize(nullptr);
    if (content == expected) return true;
    const auto wrong = std::mismatch(content.begin(), content.end(), expected.begin()).first;
    std::cout << "byte " << wrong - content.begin() << " is wrong after " << after << '\n';
    return false;
  }
};

bool copies_odd_sizes_at_offsets(Memory from, Memory to) {
  const auto stream = device::make_stream();
  for (const std::size_t size : {1U, 3U, 255U, 4097U, 65537U}) {
    for (const auto [skip, offset] : {std::array<std::size_t, 2>{0, 0}, {1, 0}, {0, 3}, {13, 7}}) {
      const Region source(from, pattern(skip + size));
      Bytes expected(offset + size + 16, kUntouched);
      const Region target(to, expected);
      device::copy(target.data() + offset, source.data() + skip, size, stream.get());
      device::synchronize(stream.get());
      std::copy_n(pattern(size, skip).begin(), size, &expected[offset]);
      if (!target.holds(expected, "a copy of " + std::to_string(size) + " bytes from offset " +
                                      std::to_string(skip) + " to " + std::to_string(offset)))
        return false;
    }
  }
  return true;
}

bool copies_rows(Memory from, Memory to) {
  const auto stream = device::make_stream();
  for (const auto [width, height, from_pitch, to_pitch] :
       {std::array<std::size_t, 4>{64, 8, 64, 64}, {100, 7, 128, 256}, {1, 5, 3, 2}}) {
    const Region source(from, pattern(from_pitch * height));
    Bytes expected((to_pitch * height) + 16, kUntouched);
    const Region target(to, expected);
    device::copy_rows(target.data(), to_pitch, source.data(), from_pitch, width, height,
                      stream.get());
    device::synchronize(stream.get());
    for (std::size_t row = 0; row < height; ++row)
      std::copy_n(pattern(width, row * from_pitch).begin(), width, &expected[row * to_pitch]);
    if (!target.holds(expected, "a copy of rows of " + std::to_string(width) + " bytes"))
      return false;
  }
  return true;
}

/// One stream uploads pieces. Another downloads each as soon as it is there, and only that one is
/// waited for.
bool relays_between_streams(Memory from, Memory to) {
  constexpr std::size_t kPiece = 32771;
  constexpr std::size_t kSize = kPiece * 8;
  const Region source(from, pattern(kSize));
  const Region relay(Memory::device, Bytes(kSize, kUntouched));
  const Region target(to, Bytes(kSize, kUntouched));
  const auto up = device::make_stream();
  const auto down = device::make_stream();
  for (std::size_t at = 0; at < kSize; at += kPiece) {
    device::copy(relay.data() + at, source.data() + at, kPiece, up.get());
    device::wait_for(down.get(), up.get());
    device::copy(target.data() + at, relay.data() + at, kPiece, down.get());
  }
  device::synchronize(down.get());
  return target.holds(pattern(kSize), "a relay between two streams");
}

bool between_all_memories(bool (*test)(Memory, Memory)) {
  bool passed = true;
  for (const auto& from : kMemories) {
    for (const auto& to : kMemories) {
      const bool is_right = test(from.memory, to.memory);
      std::cout << from.name << " to " << to.name << (is_right ? ": right\n" : ": WRONG\n");
      passed = passed && is_right;
    }
  }
  return passed;
}

bool run(const device::Arguments& arguments) {
  const auto name = arguments.size() == 1 ? arguments[0] : "";
  if (name == "offsets") return between_all_memories(copies_odd_sizes_at_offsets);
  if (name == "rows") return between_all_memories(copies_rows);
  if (name == "streams") return between_all_memories(relays_between_streams);
  throw std::invalid_argument("give one of offsets, rows and streams");
}

}  // namespace

int main(int argc, char** argv) {
  return device::run_program(argc, argv, run);
}
