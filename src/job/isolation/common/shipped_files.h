#pragma once

#include <string_view>

// The files of packaging/, which the build puts into the program.
namespace heddle::isolation {

[[nodiscard]] std::string_view runner_containerfile();
[[nodiscard]] std::string_view apparmor_profile();

}  // namespace heddle::isolation
