#include "lease/lease.h"

#include <poll.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "gpu/visibility.h"
#include "lease/health.h"
#include "lease/quarantine.h"

namespace heddle::lease {
namespace {

/// How long a driver may go on listing a process that has ended.
constexpr double kProcessSeconds = 2;

}  // namespace

Lease::Lease(std::unique_ptr<OwnTicket> ticket, std::vector<Item> items,
             protocol::GpuRequest request)
    : ticket_(std::move(ticket)),
      items_(std::move(items)),
      request_(std::move(request)),
      mark_(std::make_unique<Mark>(ticket_->record.token())) {}

Lease::~Lease() {
  if (ticket_) ticket_->abandon();
}

gpu::Gpus Lease::gpus() const {
  gpu::Gpus gpus;
  for (const auto& item : items_) gpus.push_back(item.gpu);
  return gpus;
}

void Lease::equip(StringMap& environment) const {
  gpu::confine(environment, gpus(), request_.vendors);
  mark_->add_to(environment);
}

bool Lease::is_borne_by(const ProcessInfo& process) const {
  return bears(process, ticket_->record.token());
}

std::string Lease::examine(const Item& item, Instant since, Strings& warnings) const {
  if (auto fault = item.probe->fault(); !fault.empty()) return fault;
  // Other people's work makes it impossible to tell whose processes and memory are left.
  for (; !request_.share; ::poll(nullptr, 0, 10)) {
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
  if (request_.health_check.empty()) return {};
  auto environment = inherited_environment();
  mark_->add_to(environment);
  return run_health_check(request_.health_check, item.gpu, request_.vendors, environment);
}

Lease::Report Lease::release(const std::vector<pid_t>& survivors) {
  Report report;
  const Instant since = now();
  for (const auto& item : items_) {
    try {
      const auto fault = examine(item, since, report.warnings);
      if (fault.empty()) continue;
      report.quarantined.push_back({item.gpu.id, fault, true});
      quarantine(item.gpu.id, fault);
    } catch (const Error& error) {
      report.warnings.push_back(cat(printable(item.gpu.id), ": ", error.what()));
    }
  }
  const double seconds = (now() - granted_at_) * static_cast<double>(items_.size());
  report.gpu_seconds = std::round(seconds * 1000) / 1000;
  mark_.reset();
  if (!survivors.empty()) ticket_->abandon();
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
