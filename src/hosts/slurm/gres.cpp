#include "hosts/slurm/gres.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "gpu/devices/models.h"
#include "support/base/error.h"
#include "support/base/units.h"

namespace heddle::hosts {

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

std::size_t Gres::mig_gigabytes() const {
  const auto lower = ascii_lower(type);
  const auto dot = lower.find("g.");
  if (dot == kNotFound || dot == 0 || !is_digit(lower[dot - 1])) return 0;
  const auto rest = lower.substr(dot + 2);
  return parse_unsigned(rest.substr(0, rest.find("gb"))).value_or(0);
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

// A "*" after the state means that the nodes do not answer, and a "$" that they are in maintenance.
bool NodeGroup::takes_jobs() const {
  return is_up && std::ranges::none_of(words("down drain fail maint future inval unknown * $"),
                                       [&](const auto& sign) { return contains(state, sign); });
}

std::vector<Gres> NodeGroup::resources(std::string_view name) const {
  std::vector<Gres> found;
  for (const auto& text : words(gres, ",")) {
    if (auto each = Gres::parse(text); each.name == name && !text.starts_with('('))
      found.push_back(std::move(each));
  }
  return found;
}

std::string choose_type(const Gres& wanted, const gpu::GpuRequirement& requirement,
                        const NodeGroups& nodes) {
  std::optional<Gres> best;
  std::tuple<bool, bool, bool, std::size_t, bool> best_rank;
  std::set<std::string> types;
  bool any_will_do = true;
  for (const auto& group : nodes) {
    const auto offers = group.resources(wanted.name);
    // One job's GPUs are of one kind.
    any_will_do &= wanted.count == 1 || offers.size() < 2;
    for (const auto& offer : offers) {
      const bool fits = requirement.fits(offer.gpu());
      any_will_do &= fits && !offer.is_mig();
      types.insert(offer.type);
      const std::tuple rank{!offer.is_mig(), offer.count >= wanted.count, group.takes_jobs(),
                            offer.mig_gigabytes(), group.state.starts_with("idle")};
      if (!fits || (best && rank <= best_rank)) continue;
      best = offer;
      best_rank = rank;
    }
  }
  // To name the only type rules out no node, and some sites insist on a type.
  if (!best || (any_will_do && (types.size() > 1 || requirement.fits({})))) return {};
  if (best->is_mig() && wanted.count > 1) {
    throw Error(cat("the job asks for ", requirement.describe(), ", and only MIG devices such as ",
                    quote(best->type), " fit, of which a process can use just one; choose a ",
                    "partition with whole cards"));
  }
  return best->type;
}

std::size_t default_cpus(const Gres& wanted, const NodeGroups& nodes) {
  constexpr std::size_t kWithoutGpu = 4;  // as on GitHub's standard runner
  constexpr std::size_t kMostPerGpu = 8;
  auto cpus = wanted.count == 0 ? kWithoutGpu : kMostPerGpu * wanted.count;
  for (const auto& group : nodes) {
    std::size_t gpus = 0;
    bool has_type = wanted.type.empty();
    for (const auto& offer : group.resources(wanted.name)) {
      gpus += offer.count;
      has_type |= offer.type == wanted.type;
    }
    if (wanted.count == 0) {
      cpus = std::min(cpus, group.cpus);
    } else if (has_type && gpus >= wanted.count) {
      cpus = std::min(cpus, group.cpus * wanted.count / gpus);
    }
  }
  return cpus;
}

}  // namespace heddle::hosts
