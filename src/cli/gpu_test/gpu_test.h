#pragma once

#include "support/base/text.h"

namespace heddle::gpu_test {

/// `heddle doctor --gpu-test`: computes on each GPU of this machine, on the host, in the sandbox
/// and in a container. Returns the exit code, or throws `InvalidInput`.
[[nodiscard]] int test_gpus(const std::string& config_file, bool json);

/// Runs the hidden command `heddle gpu-kernel VENDOR ACTION`, which prints a `Transcript`.
///
///   compute        lists the visible GPUs, computes on the first and checks the answer
///   busy SECONDS   does what `compute` does, and then goes on computing for that long
///   reach          lists the GPUs that a program finds if it unsets the vendors' variables
[[nodiscard]] int run_kernel_command(const Strings& arguments);

}  // namespace heddle::gpu_test
