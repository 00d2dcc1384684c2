#include "device/program.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>

namespace device {
namespace {

/// Long enough to hide the cost of waiting for the stream.
constexpr double kBatchMicroseconds = 20'000;

double time_batch(StreamHandle stream, const std::function<void()>& work, int runs) {
  const auto start = std::chrono::steady_clock::now();
  for (int run = 0; run < runs; ++run) work();
  synchronize(stream);
  const auto elapsed = std::chrono::steady_clock::now() - start;
  return std::chrono::duration<double, std::micro>(elapsed).count();
}

}  // namespace

int run_program(int argc, char** argv, bool (*body)(const Arguments&)) {
  try {
    const auto name = model();
    std::cerr << "Back end: " << backend() << ", on " << name << '\n';
    return body({argv + 1, argv + argc}) && std::cout.flush() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return 1;
  }
}

Timing measure(StreamHandle stream, const std::function<void()>& work) {
  time_batch(stream, work, 1);  // loads the kernel, and touches the memory
  int runs = 1;
  while (time_batch(stream, work, runs) < kBatchMicroseconds) runs *= 2;
  std::array<double, 5> batches{};
  for (auto& batch : batches) batch = time_batch(stream, work, runs);
  std::sort(batches.begin(), batches.end());
  return {runs * static_cast<int>(batches.size()), batches[batches.size() / 2] / runs};
}

}  // namespace device
