#include "config/gpu_settings.h"

#include <algorithm>

#include "config/setting_values.h"
#include "gpu/devices/models.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::config {
namespace {

using workflow::Node;
using workflow::Reporter;

std::string read_vendor(const Node& node, const Reporter& file) {
  auto vendor = ascii_lower(node.text());
  if (vendor.empty() || vendor == gpu::kNvidia || vendor == gpu::kAmd) return vendor;
  file.error(node.position, "schema", cat(quote(node.text()), " is no vendor that heddle knows"),
             suggest(vendor, {"nvidia", "amd"}));
  return {};
}

std::string read_arch(const Node& node, const Reporter& file) {
  auto arch = gpu::arch_name(node.text());
  // YAML turns an unquoted 9.0 into the number 9.
  if (arch.empty() && node.scalar.is_number())
    arch = gpu::arch_name(node.scalar.to_number() < 20 ? node.text() + ".0" : "sm" + node.text());
  if (arch.empty() && !node.text().empty()) {
    file.error(node.position, "schema", cat(quote(node.text()), " is no GPU architecture"),
               "write it as sm_90 or gfx942");
  }
  return arch;
}

gpu::Gpu read_gpu(const Node& entry, const Reporter& file) {
  gpu::Gpu gpu;
  gpu.id = entry["id"].text();
  gpu.model = entry["model"].text();
  gpu.vendor = read_vendor(entry["vendor"], file);
  gpu.arch = read_arch(entry["arch"], file);
  gpu.memory = read_size(entry, "memory", file).value_or(0);
  const auto known = gpu::find_model_in(gpu.model);
  if (gpu.vendor.empty()) gpu.vendor = gpu::vendor_of_arch(gpu.arch);
  if (gpu.vendor.empty()) gpu.vendor = known ? known->vendor : gpu::kNvidia;
  if (gpu.arch.empty() && known && known->vendor == gpu.vendor) gpu.arch = known->arch;
  if (entry["device"]) {
    gpu.node = entry["device"].text();
  } else if (gpu::is_numbered(file_name(gpu.id), "renderD", 1)) {
    gpu.node = "/dev/dri/" + file_name(gpu.id);
  }
  gpu.integrated = gpu::is_amd_apu(gpu.arch);
  if (!gpu.arch.empty() && gpu::vendor_of_arch(gpu.arch) != gpu.vendor) {
    file.error(entry["arch"].position, "schema",
               cat(quote(gpu.arch), " is no architecture of the vendor ", quote(gpu.vendor)));
  }
  if (std::ranges::any_of(gpu.id, [](char c) { return c == ',' || c <= ' '; })) {
    file.error(entry["id"].position, "schema", "a GPU's id can have no comma or space",
               "give each GPU an entry of its own, with its UUID or index");
  }
  return gpu;
}

}  // namespace

gpu::Gpus read_declared_gpus(const Node& list, const Reporter& file) {
  gpu::Gpus gpus;
  for (const auto& entry : list.items) {
    auto gpu = read_gpu(entry, file);
    if (!gpu.id.empty() && has(protocol::ids_of(gpus), gpu.id)) {
      file.error(entry["id"].position, "schema", cat("two GPUs have the id ", quote(gpu.id)),
                 "\"nvidia-smi -L\" and \"rocminfo\" show each GPU's own");
    }
    gpus.push_back(std::move(gpu));
  }
  return gpus;
}

std::vector<std::size_t> read_xids(const Node& list, const Reporter& file) {
  std::vector<std::size_t> xids;
  for (const auto& entry : list.items) {
    if (const auto xid = parse_unsigned(entry.text()); xid && *xid <= 1'000'000) {
      xids.push_back(*xid);
    } else if (entry.scalar.is_number()) {
      file.error(entry.position, "schema", cat(quote(entry.text()), " is no Xid"),
                 "write the whole number that \"sudo dmesg\" shows, such as 109");
    }
  }
  return xids;
}

gpu::GpuRequirement read_label_meaning(const Node& meaning, const Reporter& file) {
  gpu::GpuRequirement requirement;
  requirement.count = read_count(meaning, "gpus", 0, file).value_or(1);
  if (requirement.count == 0) return requirement;
  requirement.add_vendor(read_vendor(meaning["vendor"], file));
  if (meaning["model"]) requirement.add_model(meaning["model"].text());
  requirement.add_arch(read_arch(meaning["arch"], file));
  return requirement;
}

}  // namespace heddle::config
