#pragma once

#include <string>

namespace heddle::gpu_test {

/// `heddle doctor --gpu-test`: computes on each GPU of this machine, on the host, in the sandbox
/// and in a container. Returns the exit code, or throws `InvalidInput`.
[[nodiscard]] int test_gpus(const std::string& config_file, bool json);

}  // namespace heddle::gpu_test
