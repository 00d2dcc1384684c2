#include "gpu/lease/lease.h"

#include <poll.h>

#include <algorithm>
#include <cmath>

#include "gpu/devices/amd.h"
#include "gpu/devices/nvidia.h"
#include "gpu/devices/visibility.h"
#include "gpu/lease/missing_memory.h"
#include "support/base/error.h"
#include "support/os/process.h"

namespace heddle::lease {
namespace {

/// How long a driver may go on listing a process that has ended.
constexpr double kProcessSeconds = 2;

/// Waits until the driver lists no work on a GPU. Returns a warning if it still does.
std::string await_processes(const Lease::Item& item, Instant since) {
  auto pids = item.probe->occupancy().compute_pids();
  while (!pids.empty() && now() < since + kProcessSeconds) {
    ::poll(nullptr, 0, 10);
    pids = item.probe->occupancy().compute_pids();
  }
  if (pids.empty()) return {};
  return cat(printable(item.gpu.id), " is still used by ", gpu::describe_processes(pids),
             ", which heddle did not start or cannot end; it counts as busy");
}

void add_warning(Lease::Report& report, std::string warning) {
  if (!warning.empty()) report.warnings.push_back(std::move(warning));
}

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

void Lease::examine(const Item& item, Instant since, const std::function<bool()>& give_up,
                    const std::function<void(std::string)>& explain, Report& report) const {
  auto fault = item.probe->fault();
  const bool spreads = !fault.empty() && !item.gpu.card.empty() && item.probe->fault_affects_card();
  if (fault.empty()) fault = item.probe->errors_since(item.errors_before);
  for (const auto& warning : fault.empty() ? item.probe->warnings() : Strings())
    add_warning(report, cat(printable(item.gpu.id), ": ", warning));
  // Other people's work makes it impossible to tell whose processes and memory are left.
  if (fault.empty() && !item.shared) {
    add_warning(report, await_processes(item, since));
    const auto unseen = unseen_work_warning(item.gpu, item.before);
    add_warning(report,
                unseen.empty() ? unseen_work_warning(item.gpu, item.probe->occupancy()) : unseen);
    if (const auto missing =
            await_memory(item.gpu, *item.probe, item.before.unowned_memory(), give_up, explain)) {
      report.quarantined.push_back({item.gpu.id, missing->reason, true});
      quarantine_for_memory(*missing);
      return;
    }
  }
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

Lease::Report Lease::release(bool survivors, const std::function<bool()>& give_up,
                             const std::function<void(std::string)>& explain) {
  Report report;
  const Instant since = now();
  for (const auto& item : items_) {
    try {
      examine(item, since, give_up, explain, report);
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

std::string run_health_check(const protocol::GpuRequest& request, const gpu::Gpu& gpu,
                             StringMap environment, const std::function<bool()>& give_up) {
  constexpr double kLimitSeconds = 600;
  const auto& check = request.health_check;
  if (check.empty()) return {};
  gpu::forget_visibility(environment);
  gpu::confine(environment, {gpu}, request.vendors);
  const Instant start = now();
  const auto result =
      capture_within(shell_command(check, std::move(environment)), kLimitSeconds, give_up);
  if (!result && now() < start + kLimitSeconds) throw Error("its health check was interrupted");
  if (!result) return cat("the health check took more than ", format_duration(kLimitSeconds));
  if (result->exit_code == 0) return {};
  const auto said = words(result->out + '\n' + result->err, "\n");
  return cat("the health check ended with exit code ", result->exit_code,
             said.empty() ? "" : ": " + printable(said.back().substr(0, 200)));
}

}  // namespace heddle::lease
