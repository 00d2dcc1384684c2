#pragma once

#include <cstdint>

#include "protocol/gpus.h"

// The device files through which a confined job reaches its GPUs. The lists follow those of
// NVIDIA's Container Toolkit.
namespace heddle::isolation {

/// How the kernel offers a GPU.
enum class DriverKind : std::uint8_t {
  /// It does not: the GPU is only declared in the settings.
  none,
  amd,
  nvidia,
  /// A Jetson's own GPU.
  tegra,
  /// WSL2, where one file leads to all GPUs.
  wsl
};
[[nodiscard]] DriverKind driver_kind(const protocol::Gpu& gpu);
[[nodiscard]] inline bool has_driver(const protocol::Gpu& gpu) {
  return driver_kind(gpu) != DriverKind::none;
}

/// Returns the files of `gpus` and those that their drivers need, as far as they exist. The extras
/// are the files that reach beyond the GPUs, to a screen, a disk or another machine.
[[nodiscard]] Strings device_files(const protocol::Gpus& gpus, bool with_extras);

/// Those without which nothing can compute on `gpus`, also if they are missing. Of a GPU that no
/// driver has described, only those that exist.
[[nodiscard]] Strings required_files(const protocol::Gpus& gpus);

/// Has the missing ones of `required_files` made. CUDA leaves that to a setuid program, which
/// cannot work in a sandbox or container. Returns what is still missing, with the remedy, or
/// nothing.
std::string make_required_files(const protocol::Gpus& gpus);

/// Whether a sandbox, or with `by_engine` a container, would open other GPUs too, since it is not
/// known which files are theirs or they have none of their own.
[[nodiscard]] bool would_open_others(const protocol::Gpus& gpus, bool by_engine);

/// `gpus` as a job names them that has the device files of `attached` and no others. AMD's runtime
/// passes over a GPU whose render node is absent, which changes the indices of the rest.
[[nodiscard]] protocol::Gpus renumbered(protocol::Gpus gpus, const protocol::Gpus& attached);

/// The role `heddle devices [--open] FILE...`, which throws `Error` unless it may use the files.
/// With `--open` it opens them, and runs `nvidia-smi` if they are NVIDIA's and that is there.
void check_devices(Strings arguments);

}  // namespace heddle::isolation
