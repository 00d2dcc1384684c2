#pragma once

#include <string>
#include <string_view>

#include "gpu/devices/gpu_requirement.h"
#include "support/os/environment.h"

// The variables that decide which GPUs a program sees.
namespace heddle::gpu {

/// The GPUs that a value such as "0,GPU-5a1f" picks, in its order. As in the vendors' runtimes, the
/// first entry that is unknown, ambiguous or repeated ends the list.
[[nodiscard]] Gpus select(const Gpus& gpus, std::string_view value);

/// Whether a sandbox or container that has the device files of `attached`, and of no other GPU, can
/// open only `leased`. With `by_engine`, a container engine has picked NVIDIA's files by name.
[[nodiscard]] bool files_confine_to(const Gpus& leased, const Gpus& attached, bool by_engine);

/// Takes out the variables with which heddle itself was started, whose indices mean other GPUs.
void forget_visibility(StringMap& environment);

/// Sets the variables so that, of the GPUs of `vendors`, programs see `leased` and no other. A
/// value that is there already is taken to choose among the leased GPUs. If device files have
/// `confined` the programs to the lease, the values are numbers from 0.
void confine(StringMap& environment, const Gpus& leased, const Strings& vendors,
             bool confined = false);

/// A warning if, after `confine`, a script's `CUDA_VISIBLE_DEVICES=$i` would silently put all its
/// workers on one GPU; else empty.
[[nodiscard]] std::string visibility_warning(const Gpus& leased, const Strings& vendors,
                                             bool confined);

/// A resource specification for `ctest --resource-spec-file`, with the ids that programs see: 0 up.
[[nodiscard]] std::string ctest_resources(std::size_t count);

}  // namespace heddle::gpu
