#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/devices/probe.h"
#include "gpu/lease/ticket.h"
#include "protocol/lease_events.h"
#include "support/os/environment.h"

namespace heddle::lease {

/// The GPUs that this process holds. A lease comes from `Claim::wait`.
class Lease {
 public:
  struct Item {
    gpu::Gpu gpu;
    std::unique_ptr<gpu::Probe> probe;
    /// The GPU's occupancy and its count of uncorrected errors before the lease began.
    gpu::Occupancy before;
    std::optional<std::size_t> errors_before;
    /// Whether other work on the GPU is tolerated.
    bool shared = false;
  };

  struct Report {
    std::vector<protocol::GpuQuarantined> quarantined;
    Strings warnings;
    double gpu_seconds = 0;
  };

  Lease(std::unique_ptr<OwnTicket> ticket, std::vector<Item> items, protocol::GpuRequest request);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  /// If `release` was not called, the next claim cleans up as it does after a holder that died.
  ~Lease();

  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  [[nodiscard]] gpu::Gpus gpus() const;
  /// Returns the token for a `LeaseTag`.
  [[nodiscard]] std::string token() const { return ticket_->record.token(); }
  /// Returns the value for `HEDDLE_LEASE`: the tokens of the enclosing leases, and then this
  /// lease's.
  [[nodiscard]] std::string tokens() const;

  /// Checks the GPUs, quarantines the faulty ones, and releases them all. The caller must have
  /// ended the lease's processes, or else set `survivors`, which makes the next claim wait for
  /// them. `give_up` can interrupt a health check or the wait for memory, and `explain` reports
  /// that wait.
  [[nodiscard]] Report release(bool survivors, const std::function<bool()>& give_up,
                               const std::function<void(std::string)>& explain = {});

 private:
  void examine(const Item& item, Instant since, const std::function<bool()>& give_up,
               const std::function<void(std::string)>& explain, Report& report) const;

  std::unique_ptr<OwnTicket> ticket_;
  std::vector<Item> items_;
  protocol::GpuRequest request_;
  Instant granted_at_ = now();
};

/// Returns the value for `HEDDLE_GPU_ARCHS`: "sm_90", or several architectures separated by commas.
[[nodiscard]] std::string archs_of(const gpu::Gpus& gpus);

/// Runs the `health-check` setting, which is a program or a shell command, with only `gpu` visible.
/// Returns why the GPU must be quarantined, or an empty string. Throws `Error` if `give_up`
/// interrupts the check, because that says nothing about the GPU.
[[nodiscard]] std::string run_health_check(const protocol::GpuRequest& request, const gpu::Gpu& gpu,
                                           StringMap environment,
                                           const std::function<bool()>& give_up);

}  // namespace heddle::lease
