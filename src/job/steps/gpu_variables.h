#pragma once

#include "protocol/supervisor_requests.h"

namespace heddle::job {

/// Which GPUs a process of the job sees if it starts now.
class GpuVariables {
 public:
  GpuVariables(const protocol::GpuRequest& request, protocol::GpuGrant first);

  /// Returns whether heddle decides at all which GPUs the job sees.
  [[nodiscard]] bool is_in_charge() const { return !vendors_.empty(); }
  /// Returns how many GPUs the job has while it holds its lease.
  [[nodiscard]] std::size_t count() const { return request_.count; }
  void apply_to(StringMap& environment) const;

  protocol::GpuGrant grant;

 private:
  const protocol::GpuRequest& request_;
  Strings vendors_;
};

}  // namespace heddle::job
