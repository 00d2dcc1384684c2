#pragma once

#include <string>
#include <string_view>

#include "gpu/devices/gpu_requirement.h"
#include "support/os/environment.h"

// The environment variables, such as `CUDA_VISIBLE_DEVICES`, that decide which GPUs a program sees.
namespace heddle::gpu {

/// Returns the GPUs that a value such as "0,GPU-5a1f" selects, in the value's order. As in the
/// vendors' runtimes, the first entry that is unknown, ambiguous or repeated ends the list.
[[nodiscard]] Gpus select(const Gpus& gpus, std::string_view value);

/// Returns whether a driver or the settings describe `gpu` as a part of a card in MIG mode.
[[nodiscard]] bool is_mig_device(const Gpu& gpu);

/// Returns whether a sandbox or container that has only the device files of `attached` can open no
/// GPU other than `leased`. `by_engine` says that a container engine chose the NVIDIA device files
/// from the GPUs' names.
[[nodiscard]] bool files_confine_to(const Gpus& leased, const Gpus& attached, bool by_engine);

/// Removes the GPU variables that were inherited from heddle's own environment, whose indices would
/// refer to other GPUs.
void forget_visibility(StringMap& environment);

/// Sets the variables so that, among the GPUs of `vendors`, programs see `leased` and no other. A
/// value that is already in `environment` selects among the leased GPUs. `confined` says that the
/// device files already limit programs to the lease, in which case the values are indices from 0.
void confine(StringMap& environment, const Gpus& leased, const Strings& vendors,
             bool confined = false);

/// Returns a warning if, after `confine`, a script that sets `CUDA_VISIBLE_DEVICES=$i` for each of
/// its processes would silently put them all on one GPU. Otherwise returns an empty string.
[[nodiscard]] std::string visibility_warning(const Gpus& leased, const Strings& vendors,
                                             bool confined);

/// Returns the JSON for `ctest --resource-spec-file`. The GPUs are numbered from 0, as programs see
/// them.
[[nodiscard]] std::string ctest_resources(std::size_t count);

}  // namespace heddle::gpu
