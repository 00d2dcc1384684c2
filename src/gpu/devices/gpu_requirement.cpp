#include "gpu/devices/gpu_requirement.h"

#include <algorithm>

#include "gpu/devices/models.h"

namespace heddle::gpu {
namespace {

void add_once(Strings& list, std::string_view item) {
  if (!item.empty() && !has(list, item)) list.emplace_back(item);
}

bool arch_fits(std::string_view wanted, std::string_view arch) {
  return std::ranges::any_of(split(wanted, '/'), [&](const std::string& pattern) {
    return std::ranges::equal(pattern, arch,
                              [](char wild, char real) { return wild == real || wild == '?'; });
  });
}

/// Returns an architecture pattern as people write it: "gfx120X" for "gfx120?".
std::string as_written(const std::string& arch) {
  return replace_all(replace_all(arch, "?", "X"), "/", " or ");
}

}  // namespace

void GpuRequirement::add_vendor(std::string_view vendor) {
  count = std::max<std::size_t>(count, 1);
  add_once(vendors, vendor);
}

void GpuRequirement::add_model(std::string_view model) {
  const auto key = join(name_words(model), "");
  const auto known = find_model(key);
  add_vendor(known ? known->vendor : "");
  if (known && known->is_series) {
    add_arch(known->arch);
  } else {
    add_once(models, key);
  }
}

void GpuRequirement::add_arch(std::string_view arch) {
  add_vendor(vendor_of_arch(arch));
  add_once(archs, arch);
}

void GpuRequirement::add(const GpuRequirement& other) {
  count = std::max(count, other.count);
  for (const auto& vendor : other.vendors) add_once(vendors, vendor);
  for (const auto& model : other.models) add_once(models, model);
  for (const auto& arch : other.archs) add_once(archs, arch);
}

bool GpuRequirement::fits(const Gpu& gpu) const {
  return std::ranges::all_of(vendors, [&](const auto& each) { return each == gpu.vendor; }) &&
         std::ranges::all_of(models, [&](const auto& each) { return is_model(gpu.model, each); }) &&
         std::ranges::all_of(archs, [&](const auto& each) { return arch_fits(each, gpu.arch); });
}

std::string GpuRequirement::describe() const {
  if (has(vendors, kOtherVendor)) return count_of(count, "accelerator") + " of another vendor";
  Strings parts;
  for (const auto& vendor : vendors) parts.push_back(ascii_upper(vendor));
  for (const auto& model : models) parts.push_back(ascii_upper(model));
  for (const auto& arch : archs) parts.push_back(as_written(arch));
  parts.emplace_back("GPU");
  return printable(count_of(count, join(parts, " ")));
}

std::vector<Gpus> groups_for(const Gpus& gpus, std::size_t count) {
  std::vector<Gpus> groups;
  for (const auto& gpu : gpus) {
    if (count > 1 && gpu.selector.starts_with("MIG-")) continue;
    const auto alike = std::ranges::find_if(groups, [&](const Gpus& group) {
      return group[0].vendor == gpu.vendor && group[0].arch == gpu.arch;
    });
    (alike == groups.end() ? groups.emplace_back() : *alike).push_back(gpu);
  }
  std::erase_if(groups, [&](const Gpus& group) { return group.size() < count; });
  return groups;
}

std::string describe(const Gpus& gpus) {
  Strings all;
  Strings kinds;
  for (const auto& gpu : gpus) {
    const auto model = gpu.model.empty() ? ascii_upper(gpu.vendor) + " GPU" : gpu.model;
    add_once(kinds, all.emplace_back(gpu.arch.empty() ? model : cat(model, " (", gpu.arch, ')')));
  }
  for (auto& kind : kinds) kind = cat(std::ranges::count(all, kind), ' ', kind);
  return kinds.empty() ? "none" : printable(join(kinds, " and "));
}

}  // namespace heddle::gpu
