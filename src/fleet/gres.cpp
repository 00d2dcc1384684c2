#include "fleet/gres.h"

#include "base/units.h"
#include "gpu/models.h"

namespace heddle::fleet {

Gres Gres::parse(std::string_view text) {
  constexpr std::size_t kLargestCount = 64;  // "gpu:4090" names a type
  Gres gres;
  auto parts = words(text.substr(0, text.find_first_of("(,")), ":");
  if (parts.size() > 1) {
    if (const auto count = parse_unsigned(parts.back()); count && *count <= kLargestCount) {
      gres.count = *count;
      parts.pop_back();
    }
  }
  if (!parts.empty()) gres.name = parts[0];
  if (parts.size() > 1) gres.type = parts[1];
  return gres;
}

std::string Gres::text() const {
  return cat(name, ':', type, type.empty() ? "" : ":", count);
}

gpu::Gpu Gres::gpu() const {
  gpu::Gpu gpu;
  gpu.model = type;
  if (const auto known = gpu::find_model_in(type)) {
    gpu.vendor = known->vendor;
    gpu.arch = known->arch;
  } else {
    gpu.arch = gpu::arch_name(type);
    gpu.vendor = gpu::vendor_of_arch(gpu.arch);
  }
  return gpu;
}

}  // namespace heddle::fleet
