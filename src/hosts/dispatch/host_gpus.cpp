#include "hosts/dispatch/host_gpus.h"

#include <algorithm>

#include "gpu/lease/claim.h"
#include "gpu/lease/missing_memory.h"

namespace heddle::hosts {
namespace {

gpu::Gpus fitting(gpu::Gpus gpus, const gpu::GpuRequirement& requirement) {
  std::erase_if(gpus, [&](const gpu::Gpu& gpu) { return !requirement.fits(gpu); });
  return gpus;
}

/// Returns how many of `gpus` one job can have, up to `wanted`.
std::size_t most_at_once(const gpu::Gpus& gpus, std::size_t wanted) {
  wanted = std::min(wanted, gpus.size());
  while (wanted > 0 && gpu::groups_for(gpus, wanted).empty()) --wanted;
  return wanted;
}

}  // namespace

const gpu::Inventory& HostGpus::inventory() const {
  return inventory_ ? *inventory_ : inventory_.emplace(gpu::Inventory::take(declared_));
}

const lease::Quarantine& HostGpus::quarantined() const {
  return quarantined_ ? *quarantined_
                      : quarantined_.emplace(lease::quarantine_in_force(inventory().gpus));
}

const Strings& HostGpus::vendors() const {
  if (vendors_) return *vendors_;
  return vendors_.emplace(inventory_ ? inventory_->vendors() : gpu::present_vendors(declared_));
}

std::string HostGpus::describe_lack(const gpu::GpuRequirement& requirement) const {
  const auto& found = inventory();
  auto text = cat(requirement.describe(), ", and ", host, " has ", gpu::describe(found.gpus));
  if (fitting(found.gpus, requirement).size() >= requirement.count)
    text += " (one job's GPUs must be of one architecture, and cannot be several MIG devices)";
  if (!found.hidden.empty())
    text += cat(" (", join(found.filters, " and "), " hides ", found.hidden.size(), ')');
  for (const auto& problem : found.problems())
    text += cat("; ", problem.what, ": ", problem.remedy);
  return text;
}

HostGpus::Offer HostGpus::offer(const gpu::GpuRequirement& required,
                                const gpu::GpuRequirement& wanted) const {
  auto pool = chosen;
  if (pool.empty()) {
    pool = fitting(inventory().gpus, required);
    if (most_at_once(pool, required.count) < required.count)
      return {{}, describe_lack(required), true};
    for (const auto& requirement : {gpu::GpuRequirement{1, wanted.vendors, {}, {}}, wanted}) {
      if (auto closer = fitting(pool, requirement);
          !closer.empty() && most_at_once(closer, required.count) == required.count)
        pool = std::move(closer);
    }
  }
  const auto count = most_at_once(pool, std::max<std::size_t>(wanted.count, 1));
  if (count == 0) return {};
  if (auto refusal = lease::quarantine_refusal(pool, count, quarantined()); !refusal.empty())
    return {{}, cat(count_of(count, "GPU"), ", and ", refusal), false};
  auto discrete = pool;
  std::erase_if(discrete, [](const gpu::Gpu& gpu) {
    return gpu.integrated || gpu.selector.starts_with("MIG-");
  });
  if (chosen.empty() && lease::quarantine_refusal(discrete, count, quarantined()).empty())
    pool = std::move(discrete);
  Offer offer;
  offer.request.count = count;
  offer.request.vendors = inventory().vendors();
  for (const auto& group : gpu::groups_for(pool, count))
    offer.request.candidates.insert(offer.request.candidates.end(), group.begin(), group.end());
  return offer;
}

}  // namespace heddle::hosts
