#pragma once

#include <string>

#include "job/isolation/sandbox/sandbox.h"
#include "protocol/gpus.h"

// What a sandbox needs of the drivers of its GPUs.
namespace heddle::isolation {

/// Gives `sandbox`, which must have `own_files`, the device files of `gpus` and all that goes with
/// them.
void attach_gpus(Sandbox& sandbox, const protocol::Gpus& gpus);

/// Has missing device files made. Returns why a sandbox still could not compute on `gpu`, with the
/// remedy, or an empty string if it could.
[[nodiscard]] std::string sandbox_obstacle(const protocol::IsolationSpec& settings,
                                           const protocol::Gpu& gpu);

}  // namespace heddle::isolation
