#pragma once

#include <string>
#include <string_view>

#include "support/base/text.h"

// What is known of NVIDIA's Container Toolkit on this machine.
namespace heddle::isolation {

/// The CDI files that describe NVIDIA GPUs.
[[nodiscard]] Strings nvidia_cdi_files();

/// Whether an engine's complaint says that it does not know how to give a container an NVIDIA GPU.
[[nodiscard]] bool blames_toolkit(std::string_view complaint);
/// What to do about an engine that has not given a container its NVIDIA GPU.
[[nodiscard]] std::string toolkit_remedy(bool for_podman, std::string_view complaint);

}  // namespace heddle::isolation
