#include <cstdint>

#include "fuzz/targets.h"
#include "support/os/environment.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto& target = heddle::fuzz::find_target(heddle::get_variable("HEDDLE_FUZZ_TARGET"));
  target.take({reinterpret_cast<const char*>(data), size});
  return 0;
}
