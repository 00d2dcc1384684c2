#include "gpu/devices/visibility.h"

#include <algorithm>

#include "support/base/units.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

namespace heddle::gpu {
namespace {

constexpr const char* kCuda = "CUDA_VISIBLE_DEVICES";
constexpr const char* kContainers = "NVIDIA_VISIBLE_DEVICES";
constexpr const char* kRocr = "ROCR_VISIBLE_DEVICES";
constexpr const char* kHip = "HIP_VISIBLE_DEVICES";

/// Returns the leased GPUs that the variable `name` selects. A workflow's "0" means the first
/// leased GPU. A value that names a GPU outside the lease was written for another machine, and gets
/// the whole lease.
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

/// Returns the index in `all` of each of `gpus`, separated by commas.
std::string positions(const Gpus& gpus, const Gpus& all) {
  Strings list;
  for (const auto& gpu : gpus)
    list.push_back(cat(std::ranges::find(all, gpu.key, &Gpu::key) - all.begin()));
  return join(list, ",");
}

/// Returns whether `leased` is all of the vendor's GPUs on this machine, so that AMD programs need
/// no variable to see only the lease.
bool is_every_gpu(const Gpus& leased) {
  return !leased.empty() && leased[0].machine_count == leased.size();
}

/// Sets `NVIDIA_VISIBLE_DEVICES`. A container engine reads that variable against all of the
/// machine's GPUs, wherever the job itself runs, so UUIDs are used where possible.
void set_for_engines(StringMap& environment, const Gpus& leased) {
  auto gpus = chosen(environment, kContainers, leased);
  for (auto& gpu : gpus) {
    if (gpu.id.starts_with("GPU-") || gpu.id.starts_with("MIG-")) gpu.selector = gpu.id;
  }
  environment[kContainers] = gpus.empty() ? "void" : selectors(gpus);
}

// Sets AMD's variables to indices from 0. `HIP_VISIBLE_DEVICES` indexes the GPUs that
// `ROCR_VISIBLE_DEVICES` leaves, and disables `CUDA_VISIBLE_DEVICES`. So the default goes into
// CUDA's variable, which a script can override with any of the three. One variable is needed
// because PyTorch counts GPUs in sysfs, which still lists the GPUs whose device files are gone.
void number_amd(StringMap& environment, const Gpus& leased) {
  const auto first = chosen(environment, kRocr, leased);
  bool has_own = environment.contains(kRocr);
  if (has_own) environment[kRocr] = positions(first, leased);
  for (const char* name : {kHip, kCuda}) {
    if (!environment.contains(name)) continue;
    environment[name] = positions(chosen(environment, name, first), first);
    has_own = true;
  }
  if (!has_own && !is_every_gpu(leased)) environment[kCuda] = positions(leased, leased);
}

// Selects AMD GPUs with `HIP_VISIBLE_DEVICES` alone. Ray refuses `ROCR_VISIBLE_DEVICES`, verl
// refuses it next to another visibility variable, and vLLM accepts only numbers.
void select_amd(StringMap& environment, const Gpus& leased) {
  const auto gpus = chosen(environment, environment.contains(kHip) ? kHip : kCuda,
                           chosen(environment, kRocr, leased));
  environment.erase(kRocr);
  environment.erase(kCuda);
  environment[kHip] = selectors(gpus);
}

/// Hides all AMD GPUs. HIP also reads `CUDA_VISIBLE_DEVICES`, and finds no GPU there if the value
/// is empty or has NVIDIA UUIDs. HIP's own variable is set only if that is not enough.
void hide_amd(StringMap& environment) {
  const auto cuda = lookup(environment, kCuda);
  if (environment.contains(kHip) || all_digits(cuda.substr(0, cuda.find(','))))
    environment[kHip] = "";
}

/// Returns whether AMD's variables can number the leased GPUs from 0.
bool counts_from_zero(const Gpus& leased, const Strings& vendors, bool confined) {
  return confined || (is_every_gpu(leased) && !has(vendors, kNvidia));
}

}  // namespace

Gpus select(const Gpus& gpus, std::string_view value) {
  Gpus picked;
  for (const auto& written : split(value, ',')) {
    const auto entry = ascii_lower(trim(written));
    const auto is_named = [&](const Gpu& gpu) {
      const auto name = ascii_lower(all_digits(gpu.selector) ? gpu.id : gpu.selector);
      return name == entry || (entry.size() > 4 && name.starts_with(entry));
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

bool is_mig_device(const Gpu& gpu) {
  return gpu.vendor == kNvidia && (!gpu.card.empty() || gpu.id.starts_with("MIG-"));
}

bool files_confine_to(const Gpus& leased, const Gpus& attached, bool by_engine) {
  if (leased.size() != attached.size()) return false;
  return std::ranges::all_of(leased, [&](const Gpu& gpu) {
    if (gpu.machine_count == leased.size()) return true;
    if (exists("/dev/dxg")) return false;  // WSL2 has this one file for all GPUs
    if (gpu.vendor == kNvidia && by_engine) return true;
    return !gpu.node.empty() && (!is_mig_device(gpu) || (gpu.gpu_instance && gpu.compute_instance));
  });
}

void forget_visibility(StringMap& environment) {
  for (const char* name :
       {kCuda, kContainers, kRocr, kHip, "GPU_DEVICE_ORDINAL", "HEDDLE_GPUS", "HEDDLE_GPU_ARCHS"})
    environment.erase(name);
}

void confine(StringMap& environment, const Gpus& leased, const Strings& vendors, bool confined) {
  if (vendors.empty()) return;
  const std::string_view vendor = leased.empty() ? "" : std::string_view(leased[0].vendor);
  const bool has_nvidia = vendor == kNvidia || has(vendors, kNvidia);
  if (vendor == kNvidia) {
    const auto gpus = chosen(environment, kCuda, leased);
    environment[kCuda] = confined ? positions(gpus, leased) : selectors(gpus);
  } else if (vendor == kAmd && counts_from_zero(leased, vendors, confined)) {
    number_amd(environment, leased);
  } else if (!confined) {
    if (vendor == kAmd) select_amd(environment, leased);
    if (vendor != kAmd || has_nvidia) environment[kCuda] = "";
  }
  if (!confined && vendor != kAmd && has(vendors, kAmd)) hide_amd(environment);
  if (has_nvidia) set_for_engines(environment, vendor == kNvidia ? leased : Gpus());
  environment.erase("HEDDLE_GPUS");
  if (!leased.empty()) environment["HEDDLE_GPUS"] = join(protocol::ids_of(leased), ",");
}

std::string visibility_warning(const Gpus& leased, const Strings& vendors, bool confined) {
  if (leased.size() < 2 || leased[0].vendor != kAmd || counts_from_zero(leased, vendors, confined))
    return {};
  return cat("only ", kHip, " keeps programs to these GPUs, so a script's own ", kCuda,
             " has no effect; to give a worker one GPU, set ", kHip, " to one of its entries");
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
