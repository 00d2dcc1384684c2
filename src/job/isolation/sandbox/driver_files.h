#pragma once

#include <string>

#include "job/isolation/sandbox/sandbox.h"
#include "protocol/gpus.h"

// What a sandbox needs of the drivers of its GPUs.
namespace heddle::isolation {

/// Gives `sandbox`, which must have `own_files`, the device files of `gpus` and all that goes with
/// them.
void attach_gpus(Sandbox& sandbox, const protocol::Gpus& gpus);

}  // namespace heddle::isolation
