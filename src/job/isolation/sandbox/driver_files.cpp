#include "job/isolation/sandbox/driver_files.h"

#include <algorithm>
#include <set>

#include "job/isolation/gpus/devices.h"
#include "job/isolation/gpus/mps.h"
#include "support/os/files.h"

namespace heddle::isolation {
namespace {

constexpr const char* kDriversFolder = "/proc/driver";
constexpr const char* kNvidiaFolder = "/proc/driver/nvidia";

/// Shows all entries of `folder` except the names in `left_out`.
void show_driver_entries(Sandbox& sandbox, const std::string& folder, std::string_view left_out) {
  for (const auto& name : list_directory(folder)) {
    if (!among(name, left_out))
      sandbox.driver_entries.emplace(cat(folder, '/', name), cat(folder, '/', name));
  }
}

// Unless its parameters forbid that, NVIDIA's library tries to make the device files that are
// absent and to correct the owner of the others, which a user namespace shows as "nobody".
// Programs also count the cards that the folder lists.
void describe_driver(Sandbox& sandbox, const protocol::Gpus& gpus) {
  const auto params = cat(kNvidiaFolder, "/params");
  // A process that has mounts over its /proc cannot mount another, as a sandbox of the job's own
  // does. So a job that has every card keeps the folder as it is.
  std::set<std::string> cards;
  for (const auto& gpu : gpus) cards.insert(gpu.card.empty() ? gpu.id : gpu.card);
  if (!is_file(params) || list_directory(cat(kNvidiaFolder, "/gpus")).size() <= cards.size())
    return;
  const auto copy = sandbox.own_files + "/nvidia-params";
  make_directories(sandbox.own_files, kPrivateFolder);
  write_file(copy, replace_all(read_file(params, kMebibyte), "ModifyDeviceFiles: 1",
                               "ModifyDeviceFiles: 0"));
  sandbox.driver_entries[params] = copy;
  const auto card_folder = [](const auto& gpu) { return cat(kNvidiaFolder, "/gpus/", gpu.pci); };
  const bool knows_cards = std::ranges::all_of(gpus, [&](const auto& gpu) {
    return !gpu.node.empty() && !gpu.pci.empty() && is_directory(card_folder(gpu));
  });
  show_driver_entries(sandbox, kDriversFolder, "nvidia");
  show_driver_entries(sandbox, kNvidiaFolder, knows_cards ? "params gpus" : "params");
  for (const auto& gpu : knows_cards ? gpus : protocol::Gpus())
    sandbox.driver_entries[card_folder(gpu)] = card_folder(gpu);
}

}  // namespace

void attach_gpus(Sandbox& sandbox, const protocol::Gpus& gpus) {
  sandbox.devices = device_files(gpus, sandbox.policy.extra_devices);
  if (sandbox.devices.empty()) return;
  const bool is_nvidia = gpus[0].vendor == protocol::kNvidia;
  if (is_nvidia) describe_driver(sandbox, gpus);
  // Libraries such as NCCL reach other machines through InfiniBand.
  if (sandbox.policy.extra_devices && exists("/dev/infiniband"))
    sandbox.devices.emplace_back("/dev/infiniband");
  if (!is_nvidia || !sandbox.policy.host_mounts) return;
  Strings paths = {"/run/nvidia-persistenced/socket", "/run/nvidia-fabricmanager/socket"};
  // GPUDirect Storage looks disks up there.
  if (has(sandbox.devices, "/dev/nvidia-fs0")) paths.emplace_back("/run/udev/data");
  for (auto& path : paths) {
    if (exists(path)) sandbox.mounts.push_back({std::move(path), true});
  }
}

std::string sandbox_obstacle(const protocol::IsolationSpec& settings, const protocol::Gpu& gpu) {
  if (const auto lack = make_required_files({gpu}); !lack.empty())
    return cat("the sandbox cannot be given the GPU ", printable(gpu.id), ": ", lack);
  return shared_mps_folder(settings).empty() ? mps_obstacle(gpu) : "";
}

}  // namespace heddle::isolation
