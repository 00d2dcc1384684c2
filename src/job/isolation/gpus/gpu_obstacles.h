#pragma once

#include <string>

#include "protocol/gpus.h"
#include "protocol/isolation_spec.h"

// Why a job could not compute on a GPU although that is healthy and free. Each gives the reason
// with its remedy, or nothing.
namespace heddle::isolation {

/// It first has missing device files made.
[[nodiscard]] std::string sandbox_obstacle(const protocol::IsolationSpec& settings,
                                           const protocol::Gpu& gpu);
/// For a sandbox or container that does not share the machine's MPS.
[[nodiscard]] std::string mps_obstacle(const protocol::Gpu& gpu);

}  // namespace heddle::isolation
