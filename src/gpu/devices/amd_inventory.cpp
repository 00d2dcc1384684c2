#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "gpu/devices/amd.h"
#include "gpu/devices/models.h"
#include "support/base/units.h"
#include "support/os/environment.h"
#include "support/os/files.h"

namespace heddle::gpu {
namespace {

/// A KFD `properties` file, which has a name and a decimal number on each line. The file reads as
/// empty if a cgroup denies access to the GPU.
class Properties {
 public:
  explicit Properties(const std::string& folder)
      : text_(cat('\n', read_attribute(folder + "/properties"))) {}

  /// Returns 0 for a property that this kernel does not have.
  std::uint64_t operator[](std::string_view name) const {
    const auto at = text_.find(cat('\n', name, ' '));
    if (at == std::string::npos) return 0;
    const auto value = first_line(std::string_view(text_).substr(at + name.size() + 2));
    return parse_unsigned(trim(value)).value_or(0);
  }

 private:
  std::string text_;
};

std::string hex(std::uint64_t value, std::size_t digits) {
  std::string text;
  for (; value != 0 || text.size() < digits; value >>= 4U)
    text.insert(text.begin(), "0123456789abcdef"[value & 0xfU]);
  return text;
}

Strings numbered_folders(const std::string& parent) {
  auto names = list_directory(parent);
  std::erase_if(names, [](const std::string& name) { return !all_digits(name); });
  std::ranges::stable_sort(names, {}, &std::string::size);
  for (auto& name : names) name = cat(parent, '/', name);
  return names;
}

std::size_t memory_of(const Gpu& gpu) {
  std::size_t bytes = 0;
  for (const auto& folder : numbered_folders(gpu.source + "/mem_banks")) {
    const Properties bank(folder);
    if (bank["heap_type"] == 1 || bank["heap_type"] == 2) bytes += bank["size_in_bytes"];
  }
  const auto reported = [&](const char* file) {
    return parse_unsigned(read_attribute(drm_folder(gpu) + file)).value_or(0);
  };
  // An APU has little memory of its own, and works in system memory (GTT).
  if (gpu.integrated)
    return std::max(bytes, reported("/mem_info_vram_total") + reported("/mem_info_gtt_total"));
  return bytes != 0 ? bytes : reported("/mem_info_vram_total");
}

/// Looks up the product name in libdrm's list. Radeon cards share device ids, so the list tells
/// them apart by revision.
std::string listed_product(std::uint64_t device_id, const std::string& revision) {
  const auto key =
      ascii_upper(cat('\n', hex(device_id, 4), ",\t", without_prefix(revision, "0x"), ",\t"));
  const auto list = revision.empty() ? "" : read_attribute("/usr/share/libdrm/amdgpu.ids");
  const auto at = list.find(key);
  return at == std::string::npos ? "" : std::string(first_line(list.substr(at + key.size())));
}

Gpu describe_node(const std::string& folder, const Properties& node) {
  Gpu gpu;
  gpu.vendor = kAmd;
  gpu.source = folder;
  gpu.key = cat("renderD", node["drm_render_minor"]);
  gpu.node = "/dev/dri/" + gpu.key;
  if (node["unique_id"] != 0) gpu.card = "GPU-" + hex(node["unique_id"], 16);
  if (const auto version = node["gfx_target_version"]; version != 0)
    gpu.arch = cat("gfx", version / 10000, hex(version / 100 % 100, 1), hex(version % 100, 1));
  gpu.integrated = is_amd_apu(gpu.arch);
  gpu.model = amd_product(node["device_id"]);
  if (gpu.model.empty())
    gpu.model = listed_product(node["device_id"], read_attribute(drm_folder(gpu) + "/revision"));
  if (gpu.model.empty()) gpu.model = read_attribute(drm_folder(gpu) + "/product_name");
  if (gpu.model.empty()) gpu.model = "AMD device " + hex(node["device_id"], 4);
  gpu.memory = memory_of(gpu);
  const auto location = node["location_id"];
  gpu.pci = cat(hex(node["domain"], 4), ':', hex((location >> 8U) & 0xffU, 2), ':',
                hex((location >> 3U) & 0x1fU, 2), '.', location & 7U);
  return gpu;
}

/// Returns whether this process can open the device file `node`, and adds a problem to `found` if
/// permission is denied. ROCm's runtime also skips a GPU whose render node is missing or is denied
/// by a cgroup.
bool is_usable(const std::string& node, Detection& found) {
  if (!get_variable("HEDDLE_KFD_DIR").empty() || ::access(node.c_str(), R_OK | W_OK) == 0)
    return true;
  if (errno == EACCES) {
    found.problems.push_back({cat("this user may not open ", node),
                              "run \"sudo usermod -aG render,video $USER\", and log in again"});
  }
  return false;
}

/// Sets the id and the selector of each GPU. The id is the UUID, or the render node for partitions
/// that share their card's UUID. The selector is always an index, because frameworks read
/// `HIP_VISIBLE_DEVICES` as numbers.
void name_all(Gpus& gpus) {
  const auto all = gpus;
  for (std::size_t index = 0; index < gpus.size(); ++index) {
    auto& gpu = gpus[index];
    const bool own_uuid = !gpu.card.empty() && std::ranges::count(all, gpu.card, &Gpu::card) == 1;
    gpu.id = own_uuid ? gpu.card : gpu.key;
    gpu.selector = cat(index);
    if (own_uuid) gpu.card.clear();
  }
}

}  // namespace

std::string kfd_folder() {
  const auto given = get_variable("HEDDLE_KFD_DIR");
  return given.empty() ? "/sys/class/kfd/kfd" : resolve_path(current_directory(), given);
}

std::string drm_folder(const Gpu& gpu) {
  return resolve_path(kfd_folder(), cat("../../drm/", file_name(gpu.node), "/device"));
}

Detection detect_amd() {
  Detection found;
  const auto nodes = numbered_folders(kfd_folder() + "/topology/nodes");
  if (nodes.empty()) return found;
  found.driver = read_attribute("/sys/module/amdgpu/version");
  if (found.driver.empty()) found.driver = "the kernel's own";
  for (const auto& folder : nodes) {
    const Properties node(folder);
    if (node["simd_count"] == 0) continue;  // a CPU
    if (auto gpu = describe_node(folder, node); is_usable(gpu.node, found))
      found.gpus.push_back(std::move(gpu));
  }
  if (!found.gpus.empty() && !is_usable("/dev/kfd", found)) {
    found.gpus.clear();
    if (found.problems.empty())
      found.problems.push_back({"there is no /dev/kfd", "in a container, pass --device /dev/kfd"});
  }
  name_all(found.gpus);
  count_on_machine(found);
  found.numbered = found.gpus;
  return found;
}

}  // namespace heddle::gpu
