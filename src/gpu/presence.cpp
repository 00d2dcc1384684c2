#include "gpu/presence.h"

#include "base/environment.h"
#include "base/error.h"
#include "base/files.h"

namespace heddle::gpu {
namespace {

/// KFD lists CPUs among its nodes too; they have no SIMD units.
bool is_gpu_node(const std::string& node) {
  try {
    for (const auto& line : words(read_file(node + "/properties", kMebibyte), "\n")) {
      if (line.starts_with("simd_count ")) return line != "simd_count 0";
    }
    return false;
  } catch (const Error&) {
    return false;  // a cgroup hides it
  }
}

}  // namespace

Presence Presence::detect() {
  Presence found;
  for (const auto& name : list_directory("/dev")) {
    if (name.starts_with("nvidia") && all_digits(without_prefix(name, "nvidia"))) ++found.nvidia;
  }
  const auto kfd = get_variable("HEDDLE_KFD_DIR");
  const auto nodes = cat(kfd.empty() ? "/sys/class/kfd/kfd" : kfd, "/topology/nodes/");
  for (const auto& node : list_directory(nodes)) found.amd += is_gpu_node(nodes + node) ? 1 : 0;
  return found;
}

int Presence::count(Vendor vendor) const {
  const bool any = vendor == Vendor::any;
  return (any || vendor == Vendor::nvidia ? nvidia : 0) + (any || vendor == Vendor::amd ? amd : 0);
}

}  // namespace heddle::gpu
