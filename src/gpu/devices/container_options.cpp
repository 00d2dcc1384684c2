#include "gpu/devices/container_options.h"

#include <algorithm>

#include "support/base/units.h"

namespace heddle::gpu {
namespace {

/// Returns how many GPUs a value of `--gpus` asks for. The value is "all", "2", "count=2" or
/// "device=0,1", perhaps with further settings.
std::size_t count_in_gpus_flag(std::string_view value) {
  std::size_t devices = 0;
  bool in_list = false;
  for (const auto& part : words(value, ",")) {
    in_list = part.starts_with("device=") || (in_list && !contains(part, "="));
    if (in_list) {
      ++devices;
    } else if (const auto count = parse_unsigned(without_prefix(part, "count="))) {
      return std::min<std::size_t>(*count, 1024);
    }
  }
  return std::max<std::size_t>(devices, 1);
}

}  // namespace

GpuRequirement read_container_options(std::string_view options) {
  GpuRequirement requirement;
  std::size_t cdi_devices = 0;
  const auto parts = words(replace_all(replace_all(options, "\"", ""), "'", ""), " \t\n");
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const auto equals = parts[at].find('=');
    const auto flag = parts[at].substr(0, equals);
    std::string value = at + 1 < parts.size() ? parts[at + 1] : "";
    if (equals != std::string::npos) value = parts[at].substr(equals + 1);

    if (flag == "--gpus" && count_in_gpus_flag(value) > 0) {
      requirement.add({count_in_gpus_flag(value), {std::string(kNvidia)}, {}, {}});
    } else if (flag == "--runtime" && among(value, "nvidia habana")) {
      requirement.add_vendor(value == "nvidia" ? kNvidia : kOtherVendor);
    } else if (flag == "--device" && value.starts_with("/dev/kfd")) {
      requirement.add_vendor(kAmd);
    } else if (flag == "--device" && contains(value, ".com/gpu=")) {
      const auto vendor = value.substr(0, value.find('.'));
      requirement.add(
          {++cdi_devices, {among(vendor, "nvidia amd") ? vendor : cat(kOtherVendor)}, {}, {}});
    }
  }
  return requirement;
}

}  // namespace heddle::gpu
