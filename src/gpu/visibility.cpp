#include "gpu/visibility.h"

#include <algorithm>

#include "base/files.h"
#include "base/units.h"
#include "expr/json.h"

namespace heddle::gpu {
namespace {

constexpr const char* kCuda = "CUDA_VISIBLE_DEVICES";
constexpr const char* kContainers = "NVIDIA_VISIBLE_DEVICES";
constexpr const char* kRocr = "ROCR_VISIBLE_DEVICES";
constexpr const char* kHip = "HIP_VISIBLE_DEVICES";

/// A workflow's "0" means the first leased GPU. A value that reaches beyond the lease was written
/// for another machine, and gets the whole lease.
Gpus chosen(const StringMap& environment, const char* name, const Gpus& leased) {
  if (!environment.contains(name)) return leased;
  const auto value = lookup(environment, name);
  if (trim(value).empty() || among(value, "-1 none void NoDevFiles")) return {};
  const auto picked = select(leased, value);
  return picked.size() == words(value, ",").size() ? picked : leased;
}

std::string selectors(const Gpus& gpus) {
  Strings list;
  for (const auto& gpu : gpus) list.push_back(gpu.selector);
  return join(list, ",");
}

void confine_to_nvidia(StringMap& environment, const Gpus& leased) {
  const auto for_containers = selectors(chosen(environment, kContainers, leased));
  environment[kCuda] = selectors(chosen(environment, kCuda, leased));
  environment[kContainers] = for_containers.empty() ? "void" : for_containers;
}

// HIP's filter counts what ROCr's has left, from 0.
void confine_to_amd(StringMap& environment, const Gpus& leased) {
  const auto first = chosen(environment, kRocr, leased);
  Strings indices;
  for (const auto& gpu : chosen(environment, environment.contains(kHip) ? kHip : kCuda, first))
    indices.push_back(cat(std::ranges::find(first, gpu.key, &Gpu::key) - first.begin()));
  environment[kRocr] = selectors(first);
  environment[kHip] = environment[kCuda] = join(indices, ",");
}

}  // namespace

Gpus select(const Gpus& gpus, std::string_view value) {
  Gpus picked;
  for (const auto& written : split(value, ',')) {
    const auto entry = ascii_lower(trim(written));
    const auto is_named = [&](const Gpu& gpu) {
      const auto selector = ascii_lower(gpu.selector);
      return selector == entry || (entry.size() > 4 && selector.starts_with(entry));
    };
    const Gpu* gpu = nullptr;
    if (const auto index = parse_unsigned(entry)) {
      if (*index < gpus.size()) gpu = &gpus[*index];
    } else if (const auto exact = std::ranges::find(gpus, trim(written), &Gpu::selector);
               exact != gpus.end()) {
      gpu = &*exact;
    } else if (std::ranges::count_if(gpus, is_named) == 1) {
      gpu = &*std::ranges::find_if(gpus, is_named);
    }
    if (gpu == nullptr || std::ranges::find(picked, gpu->key, &Gpu::key) != picked.end()) break;
    picked.push_back(*gpu);
  }
  return picked;
}

bool files_confine_to(const Gpus& leased, const Gpus& attached, bool by_engine) {
  if (leased.size() != attached.size()) return false;
  return std::ranges::all_of(leased, [&](const Gpu& gpu) {
    if (gpu.machine_count == leased.size()) return true;
    if (exists("/dev/dxg")) return false;  // WSL2 has this one file for all GPUs
    if (gpu.vendor == kNvidia && by_engine) return true;
    const bool is_mig = gpu.vendor == kNvidia && !gpu.card.empty();
    return !gpu.node.empty() && (!is_mig || (gpu.gpu_instance && gpu.compute_instance));
  });
}

void forget_visibility(StringMap& environment) {
  for (const char* name :
       {kCuda, kContainers, kRocr, kHip, "GPU_DEVICE_ORDINAL", "HEDDLE_GPUS", "HEDDLE_GPU_ARCHS"})
    environment.erase(name);
}

void confine(StringMap& environment, const Gpus& leased, const Strings& vendors) {
  if (vendors.empty()) return;
  const std::string_view vendor = leased.empty() ? "" : std::string_view(leased[0].vendor);
  if (vendor == kNvidia) confine_to_nvidia(environment, leased);
  if (vendor == kAmd) confine_to_amd(environment, leased);
  if (leased.empty()) environment[kCuda] = "";
  environment.erase("HEDDLE_GPUS");
  if (vendor != kNvidia && has(vendors, kNvidia)) {
    environment[kCuda] = "";
    environment[kContainers] = "void";
  }
  if (vendor != kAmd && has(vendors, kAmd)) environment[kRocr] = environment[kHip] = "";
  if (!leased.empty()) environment["HEDDLE_GPUS"] = join(protocol::ids_of(leased), ",");
}

std::string ctest_resources(std::size_t count) {
  expr::Array gpus;
  for (std::size_t index = 0; index < count; ++index)
    gpus.emplace_back(expr::Object{{"id", cat(index)}, {"slots", 1}});
  const expr::Value local = expr::Object{{"gpus", std::move(gpus)}};
  return expr::to_json(expr::Object{{"version", expr::Object{{"major", 1}, {"minor", 0}}},
                                    {"local", expr::Array{local}}});
}

}  // namespace heddle::gpu
