#include "fleet/hosts.h"

#include <algorithm>

namespace heddle::fleet {
namespace {

constexpr std::string_view kDirectly = "-self-hosted";

/// What the labels want that this machine lacks; empty if nothing.
std::string lacking(const Strings& labels, const gpu::Presence& gpus) {
  const auto wanted = gpu::read_labels(labels);
  if (!wanted.system.empty()) return wanted.system;
  if (!wanted.architecture.empty() && wanted.architecture != cpu_architecture()) {
    return cat("an ", wanted.architecture, " processor, and this machine has ", cpu_architecture());
  }
  const int present = gpus.count(wanted.vendor);
  if (wanted.gpus <= present) return {};
  std::string_view kind = "GPU";
  if (wanted.vendor == gpu::Vendor::nvidia) kind = "NVIDIA GPU";
  if (wanted.vendor == gpu::Vendor::amd) kind = "AMD GPU";
  if (wanted.vendor == gpu::Vendor::other) kind = "accelerator";
  return cat(count_of(static_cast<std::size_t>(wanted.gpus), kind), ", and this machine has ",
             present == 0 ? "none" : cat(present));
}

}  // namespace

plan::Placement Hosts::place(const plan::Demand& demand) const {
  const int gpus = gpu::read_labels(demand.labels).gpus;
  const auto refuse = [&](std::string reason) {
    return plan::Placement{"", std::move(reason), gpus};
  };
  const auto mapping = [](const std::string& label) {
    return cat("-P ", shell_quote(printable(cat(label, '=', kDirectly))));
  };

  const auto is_mapped = [&](const std::string& label) {
    return platforms.contains(ascii_lower(label));
  };
  const auto mapped = std::ranges::find_if(demand.labels, is_mapped);
  // As with act, one mapped label places the job; but not a job that wants another system.
  Strings open = demand.labels;
  std::erase_if(open, [&](const auto& label) {
    return is_mapped(label) || has_ignoring_case(local_labels, label) ||
           (mapped != demand.labels.end() && gpu::read_labels({label}).system.empty());
  });
  if (const auto missing = lacking(open, local_gpus); !missing.empty()) {
    const auto culprit = std::ranges::find_if(
        open, [&](const auto& label) { return !lacking({label}, local_gpus).empty(); });
    return refuse(cat(quote(join(open)), " asks for ", missing, "; to run it here anyway, pass ",
                      mapping(culprit == open.end() ? open[0] : *culprit),
                      " or list the label under hosts.local.labels in config.yml"));
  }
  if (const auto image =
          mapped == demand.labels.end() ? "" : lookup(platforms, ascii_lower(*mapped));
      !image.empty() && image != kDirectly) {
    return refuse(cat("-P maps ", quote(*mapped), " to the image ", quote(image),
                      ", and containers are not supported yet; pass ", mapping(*mapped)));
  }
  if (!demand.container_key.empty()) return refuse(demand.container_key + " is not supported yet");
  return {"local", "", gpus};
}

}  // namespace heddle::fleet
