#pragma once

#include <cstdint>

#include "protocol/gpus.h"

// The device files through which a confined job reaches its GPUs. The lists follow those of
// NVIDIA's Container Toolkit.
namespace heddle::isolation {

/// How the kernel offers a GPU.
enum class DriverKind : std::uint8_t {
  /// No driver offers the GPU, which is only declared in the settings.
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

/// Returns the device files without which nothing can compute on `gpus`, even if they are missing.
/// For a GPU that no driver has described, returns only the files that exist.
[[nodiscard]] Strings required_files(const protocol::Gpus& gpus);

/// Has the missing `required_files` created. CUDA leaves that to a setuid program, which cannot
/// work in a sandbox or container. Returns what is still missing and the remedy, or an empty
/// string.
std::string make_required_files(const protocol::Gpus& gpus);

/// Returns whether a sandbox, or with `by_engine` a container, would open other GPUs too, because
/// the device files of `gpus` are unknown or shared.
[[nodiscard]] bool would_open_others(const protocol::Gpus& gpus, bool by_engine);

/// Returns `gpus` as numbered for a job that has only the device files of `attached`. AMD's runtime
/// skips a GPU whose render node is absent, which changes the indices of the rest.
[[nodiscard]] protocol::Gpus renumbered(protocol::Gpus gpus, const protocol::Gpus& attached);

/// Implements `heddle devices [--open] FILE...`. Throws `Error` unless it may use the files. With
/// `--open` it opens them, and runs `nvidia-smi` if that exists and the files are NVIDIA's.
void check_devices(Strings arguments);

}  // namespace heddle::isolation
