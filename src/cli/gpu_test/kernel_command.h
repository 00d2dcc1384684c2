#pragma once

#include "support/base/text.h"

namespace heddle::gpu_test {

/// The hidden command `heddle gpu-kernel VENDOR ACTION`, which prints a `Transcript`.
///
///   compute        lists the visible GPUs, computes on the first and checks the answer
///   busy SECONDS   the same, and then goes on computing for so long
///   reach          lists the GPUs that a program finds which unsets the vendors' variables
[[nodiscard]] int run_kernel_command(const Strings& arguments);

}  // namespace heddle::gpu_test
