#pragma once

#include <string>
#include <string_view>

#include "support/base/text.h"

// What is known of NVIDIA's Container Toolkit on this machine.
namespace heddle::isolation {

/// Returns the CDI files that describe NVIDIA GPUs.
[[nodiscard]] Strings nvidia_cdi_files();

/// Returns whether an engine's error says that it cannot give a container an NVIDIA GPU.
[[nodiscard]] bool blames_toolkit(std::string_view complaint);
/// Returns what to do if podman has not found a GPU by its CDI name.
[[nodiscard]] std::string cdi_remedy(std::string_view complaint);

}  // namespace heddle::isolation
