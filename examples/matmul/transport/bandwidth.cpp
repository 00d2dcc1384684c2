// Times copies to, from and within the device, and prints a line of JSON for each.

#include <iostream>

#include "device/program.h"
#include "transport/memories.h"

namespace {

constexpr std::size_t kKibibytes = std::size_t{32} * 1024;
constexpr std::size_t kBytes = kKibibytes * 1024;

void time_copy(const NamedMemory& from, const NamedMemory& to) {
  const device::Buffer<char> source(from.memory, kBytes);
  const device::Buffer<char> target(to.memory, kBytes);
  const auto stream = device::make_stream();
  // Pages that were never written are all one page, which would be read from the cache.
  const std::vector<char> content(kBytes, 'x');
  device::copy(source.data(), content.data(), kBytes, stream.get());
  const auto timing = device::measure(
      stream.get(), [&] { device::copy(target.data(), source.data(), kBytes, stream.get()); });
  std::cout << R"({"backend": ")" << device::backend() << R"(0", "case": "CPY_)" << from.name
            << "_to_" << to.name << R"(", "op": "CPY", "runs": )" << timing.runs
            << R"(, "time_us": )" << timing.microseconds << R"(, "memory_kb": )" << kKibibytes
            << R"(, "bandwidth_gb_s": )" << kBytes / timing.microseconds / 1e3 << "}\n";
}

bool run(const device::Arguments&) {
  for (const auto& from : kMemories) {
    for (const auto& to : kMemories) {
      if (from.memory == device::Memory::device || to.memory == device::Memory::device)
        time_copy(from, to);
    }
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  return device::run_program(argc, argv, run);
}
