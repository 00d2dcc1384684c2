#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/devices/probe.h"
#include "gpu/lease/ticket.h"
#include "protocol/lease_events.h"

namespace heddle::lease {

/// GPUs that this process holds. A `Claim` gives one.
class Lease {
 public:
  struct Item {
    gpu::Gpu gpu;
    std::unique_ptr<gpu::Probe> probe;
    /// As it was found.
    gpu::Occupancy before;
    std::optional<std::size_t> errors_before;
    /// Other work on it is tolerated.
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
  /// Without `release`, the next taker cleans up as it does after a holder that died.
  ~Lease();

  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  [[nodiscard]] gpu::Gpus gpus() const;
  /// For a `LeaseTag`.
  [[nodiscard]] std::string token() const { return ticket_->record.token(); }
  /// The value of `HEDDLE_LEASE`, which has the tokens of the leases around this one too.
  [[nodiscard]] std::string tokens() const;

  /// Checks the GPUs, quarantines those that are unfit, and lets go. The caller has ended the
  /// lease's processes, unless there are `survivors`, for which the next taker then waits.
  /// `give_up` can end a health check or the wait for memory, and `explain` is told of that wait.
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

/// "sm_90", or several with commas between: the value of `HEDDLE_GPU_ARCHS`.
[[nodiscard]] std::string archs_of(const gpu::Gpus& gpus);

}  // namespace heddle::lease
