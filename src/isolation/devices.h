#pragma once

#include "protocol/gpus.h"

// The device files through which a confined job reaches its GPUs.
namespace heddle::isolation {

/// Those of `gpus` and those that their drivers need, as far as they exist.
[[nodiscard]] Strings device_files(const protocol::Gpus& gpus);

/// Whether `device_files` would open other GPUs too, since it is not known which files are theirs.
[[nodiscard]] bool would_open_others(const protocol::Gpus& gpus);

/// `gpus` as a job names them that has the device files of `attached` and no others. AMD's runtime
/// passes over a GPU whose render node is absent, which changes the indices of the rest.
[[nodiscard]] protocol::Gpus renumbered(protocol::Gpus gpus, const protocol::Gpus& attached);

}  // namespace heddle::isolation
