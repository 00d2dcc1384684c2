#include "lease/lease.h"

#include <poll.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "gpu/amd.h"
#include "gpu/nvidia.h"
#include "lease/health.h"
#include "lease/quarantine.h"

namespace heddle::lease {
namespace {

/// How long a driver may go on listing a process that has ended.
constexpr double kProcessSeconds = 2;

}  // namespace

Lease::Lease(std::unique_ptr<OwnTicket> ticket, std::vector<Item> items,
             protocol::GpuRequest request)
    : ticket_(std::move(ticket)), items_(std::move(items)), request_(std::move(request)) {}

Lease::~Lease() {
  if (ticket_) ticket_->abandon();
}

gpu::Gpus Lease::gpus() const {
  gpu::Gpus gpus;
  for (const auto& item : items_) gpus.push_back(item.gpu);
  return gpus;
}

std::string Lease::tokens() const {
  auto all = enclosing_leases();
  all.push_back(token());
  return join(all, ",");
}

std::string Lease::await_clearing(const Item& item, Instant since, Strings& warnings) {
  // Other people's work makes it impossible to tell whose processes and memory are left.
  for (; !item.shared; ::poll(nullptr, 0, 10)) {
    const auto after = item.probe->occupancy();
    auto kept = memory_kept(item.before.unowned_memory(), after);
    if (!kept.empty() && now() >= since + kMemorySeconds) return kept;
    if (!kept.empty() || (!after.workers().empty() && now() < since + kProcessSeconds)) continue;
    if (!after.workers().empty()) {
      warnings.push_back(cat(printable(item.gpu.id), " is still used by ",
                             gpu::describe_processes(after.workers()),
                             ", which heddle did not start or cannot end; it counts as busy"));
    }
    break;
  }
  return {};
}

void Lease::examine(const Item& item, Instant since, const std::function<bool()>& give_up,
                    Report& report) const {
  auto fault = item.probe->fault();
  const bool spreads = !fault.empty() && !item.gpu.card.empty() && item.probe->fault_is_the_cards();
  if (fault.empty()) fault = item.probe->errors_since(item.errors_before);
  if (fault.empty()) fault = await_clearing(item, since, report.warnings);
  if (fault.empty() && !request_.health_check.empty()) {
    auto environment = inherited_environment();
    environment["HEDDLE_LEASE"] = tokens();
    fault = run_health_check(request_, item.gpu, std::move(environment), give_up);
  }
  if (fault.empty()) return;
  report.quarantined.push_back({item.gpu.id, fault, true});
  quarantine(item.gpu.id, fault);
  if (!spreads) return;
  for (const auto& other :
       (item.gpu.vendor == gpu::kAmd ? gpu::detect_amd() : gpu::detect_nvidia()).gpus) {
    if (other.card != item.gpu.card || other.id == item.gpu.id) continue;
    report.quarantined.push_back({other.id, fault, false});
    quarantine(other.id, fault);
  }
}

Lease::Report Lease::release(bool survivors, const std::function<bool()>& give_up) {
  Report report;
  const Instant since = now();
  for (const auto& item : items_) {
    try {
      examine(item, since, give_up, report);
    } catch (const Error& error) {
      report.warnings.push_back(cat(printable(item.gpu.id), ": ", error.what()));
    }
  }
  const double seconds = (now() - granted_at_) * static_cast<double>(items_.size());
  report.gpu_seconds = std::round(seconds * 1000) / 1000;
  if (survivors) ticket_->abandon();
  ticket_.reset();
  return report;
}

std::string archs_of(const gpu::Gpus& gpus) {
  Strings archs;
  for (const auto& gpu : gpus) {
    if (!gpu.arch.empty() && !has(archs, gpu.arch)) archs.push_back(gpu.arch);
  }
  return join(archs, ",");
}

}  // namespace heddle::lease
