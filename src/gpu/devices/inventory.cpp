#include "gpu/devices/inventory.h"

#include <algorithm>

#include "gpu/devices/amd.h"
#include "gpu/devices/nvidia.h"
#include "gpu/devices/visibility.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/environment.h"
#include "support/os/files.h"

namespace heddle::gpu {
namespace {

Gpus of_vendor(Gpus gpus, std::string_view vendor) {
  std::erase_if(gpus, [&](const Gpu& gpu) { return gpu.vendor != vendor; });
  return gpus;
}

/// Works like `select`, except that `value` can also name a MIG device, and a card in MIG mode
/// selects all of its MIG devices.
Gpus select_among(const Detection& found, std::string_view value) {
  Gpus picked;
  for (const auto& entry : split(value, ',')) {
    auto named = select(found.numbered, entry);
    if (named.empty() && !all_digits(trim(entry))) named = select(found.gpus, entry);
    if (named.empty() || has(protocol::ids_of(picked), named[0].id)) break;
    std::ranges::copy_if(found.gpus, std::back_inserter(picked), [&](const Gpu& gpu) {
      return !named[0].id.empty() && (gpu.id == named[0].id || gpu.card == named[0].id);
    });
  }
  return picked;
}

/// Completes a GPU from the `gpus` setting with what only the driver knows. The id and the lock key
/// matter most, because other users' processes must know the GPU by the same ones.
Gpu complete(Gpu gpu, std::size_t position, const Detection& found) {
  const auto named = std::ranges::find(found.gpus, gpu.node.empty() ? gpu.id : gpu.node,
                                       gpu.node.empty() ? &Gpu::key : &Gpu::node);
  const auto same = named != found.gpus.end() ? Gpus{*named} : select_among(found, gpu.id);
  if (same.size() != 1) {
    gpu.key = gpu.id;
    const bool is_selector = gpu.vendor != kAmd || all_digits(gpu.id) || gpu.id.starts_with("GPU-");
    gpu.selector = is_selector ? gpu.id : cat(position);
    // The declared GPU may be a card that no longer answers. With a `source` it gets a real probe,
    // which reports that.
    if (has(protocol::ids_of(found.numbered), "")) gpu.source = gpu.id;
    return gpu;
  }
  Gpu real = same[0];
  if (!gpu.model.empty()) real.model = gpu.model;
  if (!gpu.arch.empty()) real.arch = gpu.arch;
  if (gpu.memory != 0) real.memory = gpu.memory;
  return real;
}

/// Assigns the machine's render nodes to `gpus` in order, if no GPU has a node yet and there are as
/// many nodes as GPUs.
void guess_render_nodes(Gpus& gpus) {
  if (gpus.empty() || !std::ranges::all_of(gpus, &std::string::empty, &Gpu::node)) return;
  auto names = list_directory("/dev/dri");
  std::erase_if(names, [](const std::string& name) { return !name.starts_with("renderD"); });
  for (std::size_t at = 0; names.size() == gpus.size() && at < gpus.size(); ++at)
    gpus[at].node = "/dev/dri/" + names[at];
}

/// Returns the GPUs of `all` that remain after the vendor's visibility variables are applied in the
/// order that its runtime uses. Adds each variable that hides a GPU to `filters`.
Gpus visible_among(const Gpus& all, const Detection& found, Strings& filters) {
  if (all.empty()) return {};
  const auto environment = inherited_environment();
  Strings names = {"CUDA_VISIBLE_DEVICES"};
  if (all[0].vendor == kAmd) {
    if (environment.contains("HIP_VISIBLE_DEVICES")) names = {"HIP_VISIBLE_DEVICES"};
    names.insert(names.begin(), "ROCR_VISIBLE_DEVICES");
  }
  std::erase_if(names, [&](const std::string& name) { return !environment.contains(name); });
  if (names.empty()) return all;
  // Indices refer to the machine's real GPUs, even if the settings declare only some of them.
  const bool all_real = std::ranges::none_of(all, &std::string::empty, &Gpu::source);
  Detection shown = all_real ? found : Detection{all, all};
  for (const auto& name : names) {
    const auto before = shown.gpus.size();
    shown.gpus = shown.numbered = select_among(shown, lookup(environment, name));
    const auto filter = printable(cat(name, '=', lookup(environment, name)));
    if (shown.gpus.size() < before && !has(filters, filter)) filters.push_back(filter);
  }
  return shown.gpus;
}

}  // namespace

Inventory Inventory::take(const std::optional<Gpus>& declared) {
  Inventory inventory;
  for (const auto vendor : {kNvidia, kAmd}) {
    auto& found = vendor == kNvidia ? inventory.nvidia : inventory.amd;
    Gpus all = of_vendor(declared.value_or(Gpus()), vendor);
    if (!declared || !all.empty()) found = vendor == kNvidia ? detect_nvidia() : detect_amd();
    for (std::size_t at = 0; at < all.size(); ++at) all[at] = complete(all[at], at, found);
    if (!declared) all = found.gpus;
    if (vendor == kAmd) guess_render_nodes(all);
    const auto shown = visible_among(all, found, inventory.filters);
    for (auto& gpu : all) {
      const bool visible = std::ranges::find(shown, gpu.key, &Gpu::key) != shown.end();
      auto& list = visible ? inventory.gpus : inventory.hidden;
      if (std::ranges::find(list, gpu.key, &Gpu::key) == list.end()) list.push_back(std::move(gpu));
    }
  }
  return inventory;
}

std::vector<DriverProblem> Inventory::problems() const {
  auto all = nvidia.problems;
  all.insert(all.end(), amd.problems.begin(), amd.problems.end());
  return all;
}

Strings Inventory::vendors() const {
  Strings names;
  for (const auto* list : {&gpus, &hidden}) {
    for (const auto& gpu : *list) {
      if (!has(names, gpu.vendor)) names.push_back(gpu.vendor);
    }
  }
  return names;
}

const Gpu& Inventory::find(std::string_view name) const {
  if (const auto exact = std::ranges::find(gpus, name, &Gpu::id); exact != gpus.end())
    return *exact;
  if (const auto index = parse_unsigned(name); index && *index < gpus.size()) return gpus[*index];
  const auto begins_so = [&](const Gpu& gpu) {
    return !name.empty() && ascii_lower(gpu.id).starts_with(ascii_lower(name));
  };
  const auto matches = std::ranges::count_if(gpus, begins_so);
  if (matches == 1) return *std::ranges::find_if(gpus, begins_so);
  if (matches == 0 && std::ranges::any_of(hidden, begins_so))
    throw InvalidInput(cat("the GPU ", quote(name), " is hidden by ", join(filters, " and ")));
  throw InvalidInput(cat(matches > 1 ? "several GPUs begin with " : "there is no GPU ", quote(name),
                         "; this machine has ",
                         gpus.empty() ? "none" : printable(join(protocol::ids_of(gpus)))));
}

Strings present_vendors(const std::optional<Gpus>& declared) {
  if (declared) return Inventory{*declared}.vendors();
  Strings vendors;
  if (has_nvidia_driver() || (nvml_is_installed() && !detect_nvidia().gpus.empty()))
    vendors.emplace_back(kNvidia);
  if (!detect_amd().gpus.empty()) vendors.emplace_back(kAmd);
  return vendors;
}

}  // namespace heddle::gpu
