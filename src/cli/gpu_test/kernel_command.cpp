#include <cstdlib>
#include <set>
#include <vector>

#include "cli/gpu_test/driver.h"
#include "cli/gpu_test/gpu_test.h"
#include "cli/gpu_test/transcript.h"
#include "gpu/devices/visibility.h"
#include "run/setup/exit_code.h"
#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/files.h"
#include "support/os/loaded_libraries.h"

namespace heddle::gpu_test {
namespace {

/// Well above what a lease's check of the memory lets pass, so that a loss would show.
constexpr std::size_t kBytesTaken = 640 * kMebibyte;
constexpr std::uint32_t kValues = 64 * kBlockSize;

std::unique_ptr<Driver> load_driver(std::string_view vendor) {
  if (vendor == gpu::kAmd) return load_hip();
  return load_cuda();
}

std::string check_answer(Driver& driver) {
  const auto input = [](std::uint32_t index) { return (index + 1) * 2'654'435'761U; };
  std::vector<std::uint32_t> values(kValues);
  for (std::uint32_t index = 0; index < kValues; ++index) values[index] = input(index);
  driver.compute(values, 1);
  std::size_t wrong = 0;
  for (std::uint32_t index = 0; index < kValues; ++index)
    wrong += values[index] == squared_plus_index(input(index), index) ? 0U : 1U;
  return wrong == 0 ? std::string(kRight) : cat(wrong, " of ", kValues, " values are wrong");
}

std::set<std::string> folders_of_loaded_libraries() {
  std::set<std::string> folders;
  for (const auto& library : loaded_libraries()) folders.insert(parent_path(real_path(library)));
  return folders;
}

bool compute(std::string_view vendor, double seconds) {
  const auto driver = load_driver(vendor);
  for (const auto& device : driver->devices()) print_entry(kVisible, device);
  driver->open(0, kBytesTaken);
  auto answer = check_answer(*driver);
  for (const auto& folder : folders_of_loaded_libraries()) print_entry(kLoaded, folder);
  print_entry(kAnswer, answer);
  // A driver counts only kernels as work, so they must take a good part of the time beside the
  // copies.
  constexpr int kRounds = 200;
  std::vector<std::uint32_t> values(seconds > 0 ? 16 * kMebibyte : 0);
  for (const auto end = now() + seconds; now() < end;) driver->compute(values, kRounds);
  return answer == kRight;
}

void list_reachable(std::string_view vendor) {
  auto kept = inherited_environment();
  gpu::forget_visibility(kept);
  for (const auto& [name, value] : inherited_environment()) {
    if (!kept.contains(name)) ::unsetenv(name.c_str());
  }
  const auto driver = load_driver(vendor);
  for (const auto& device : driver->devices()) print_entry(kReachable, device);
}

}  // namespace

int run_kernel_command(const Strings& arguments) {
  if (arguments.size() < 2 || !among(arguments[1], "compute busy reach"))
    throw InvalidInput("usage: heddle gpu-kernel nvidia|amd compute|busy SECONDS|reach");
  try {
    if (arguments[1] == "reach") {
      list_reachable(arguments[0]);
      return run::kExitSuccess;
    }
    const auto seconds = parse_unsigned(arguments.back()).value_or(0);
    return compute(arguments[0], static_cast<double>(seconds)) ? run::kExitSuccess
                                                               : run::kExitFailure;
  } catch (const Error& error) {
    print_entry(kFailed, error.what());
    return run::kExitFailure;
  }
}

}  // namespace heddle::gpu_test
