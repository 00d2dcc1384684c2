#pragma once

#include <string>

#include "rigs/project.h"

namespace heddle::test {

/// Puts examples/matmul into `folder` of a project, without any build, and gives the project the
/// tests' nvcc. With `optimized` false, the example compiles in half the time.
void copy_example(Project& project, const std::string& folder, bool optimized = false);

/// What a jq filter makes of `heddle show --json`, a line for each value.
[[nodiscard]] Strings shown(const Project& project, const std::string& filter,
                            const std::string& folder = ".");

}  // namespace heddle::test
