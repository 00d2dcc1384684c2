#pragma once

#include <string>

#include "protocol/gpus.h"
#include "protocol/isolation_spec.h"

// NVIDIA's Multi-Process Service. Its clients need the daemon's folder and the machine's /dev/shm,
// where other jobs keep their secrets, so a confined job gets MPS only if /dev/shm is mounted.
namespace heddle::isolation {

/// Where clients look for the daemon unless `kMpsVariable` says otherwise. NVIDIA's Container
/// Toolkit mounts it in every container that has a GPU.
constexpr const char* kUsualMpsFolder = "/tmp/nvidia-mps";
constexpr const char* kMpsVariable = "CUDA_MPS_PIPE_DIRECTORY";

[[nodiscard]] bool has_mps_daemon(const std::string& folder);
/// Returns the folder of the daemon that this user's programs would use, or an empty string.
[[nodiscard]] std::string mps_folder();
/// Returns `mps_folder` if a confined job with these settings can use MPS, or else an empty string.
[[nodiscard]] std::string shared_mps_folder(const protocol::IsolationSpec& settings);
/// Returns why a sandbox or container without MPS could not compute on `gpu`, or an empty string.
[[nodiscard]] std::string mps_obstacle(const protocol::Gpu& gpu);

/// Why a sandbox or container cannot compute on a card that an MPS server has to itself.
constexpr const char* kMpsHoldsCard =
    "an MPS server has it in exclusive mode, and a sandbox or container cannot reach that server";
constexpr const char* kMpsRemedy =
    "run \"sudo nvidia-smi --compute-mode=DEFAULT\", or stop MPS, or let trusted jobs use MPS by "
    "adding /dev/shm to the setting \"mounts\"";

}  // namespace heddle::isolation
