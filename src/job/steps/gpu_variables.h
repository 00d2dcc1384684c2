#pragma once

#include "protocol/supervisor_requests.h"

namespace heddle::job {

/// Which GPUs a process of the job sees if it starts now.
class GpuVariables {
 public:
  GpuVariables(const protocol::GpuRequest& request, protocol::GpuGrant first);

  /// Whether heddle decides that at all.
  [[nodiscard]] bool is_in_charge() const { return !vendors_.empty(); }
  /// How many the job has while it has any.
  [[nodiscard]] std::size_t count() const { return request_.count; }
  void equip(StringMap& environment) const;

  protocol::GpuGrant grant;

 private:
  const protocol::GpuRequest& request_;
  Strings vendors_;
};

}  // namespace heddle::job
