#pragma once

#include <string>

#include "protocol/job_spec.h"

// Why a job could not compute on a GPU although that is healthy and free. Each gives the reason
// with its remedy, or nothing.
namespace heddle::job {

/// It first has missing device files made.
[[nodiscard]] std::string sandbox_obstacle(const protocol::JobSpec& spec, const protocol::Gpu& gpu);
/// For a sandbox or container that does not share the machine's MPS.
[[nodiscard]] std::string mps_obstacle(const protocol::Gpu& gpu);

}  // namespace heddle::job
