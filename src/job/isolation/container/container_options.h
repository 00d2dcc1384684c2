#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "job/isolation/engines/engine.h"
#include "protocol/gpus.h"

namespace heddle::isolation {

/// Splits a line at spaces outside single or double quotes, and removes the quotes.
[[nodiscard]] Strings split_options(std::string_view line);

/// A container's `options`, with whatever asks for GPUs replaced by the GPUs that it may have.
struct NarrowedOptions {
  Strings arguments;
  /// The container gets all of the machine's devices, so indices stay the machine's.
  bool sees_all_devices = false;
  bool has_own_network = false;
  bool has_gpus = false;
};

struct GpuAccess {
  protocol::Gpus gpus;
  /// The container's `env` has `NVIDIA_VISIBLE_DEVICES`.
  bool asked_by_variable = false;
  /// The container gets the GPUs even if it does not ask. A service does not.
  bool by_default = false;
  /// This is false if heddle knows none of the machine's GPUs, and so cannot choose among them.
  bool narrow = true;
  NvidiaOption nvidia_option = NvidiaOption::gpus;
};

/// Returns whether `narrow_options` would give the container a GPU of `access`, in any engine.
[[nodiscard]] bool wants_gpus(const Strings& options, const GpuAccess& access);

/// Each of `options` is one whole option, `--flag` or `--flag=value`, with its long name.
[[nodiscard]] NarrowedOptions narrow_options(const Strings& options, const GpuAccess& access,
                                             const Engine& engine);

}  // namespace heddle::isolation
