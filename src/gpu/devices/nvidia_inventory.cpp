#include <algorithm>

#include "gpu/devices/models.h"
#include "gpu/devices/nvidia.h"
#include "gpu/devices/nvml.h"
#include "support/os/environment.h"
#include "support/os/files.h"

namespace heddle::gpu {
namespace {

using namespace nvml;

bool uses_own_library() {
  return !get_variable("HEDDLE_NVML_LIBRARY").empty();
}

bool has_card_on_the_bus() {
  const std::string bus = "/sys/bus/pci/devices/";
  return std::ranges::any_of(list_directory(bus), [&](const std::string& device) {
    return read_attribute(bus + device + "/vendor") == "0x10de" &&
           read_attribute(bus + device + "/class").starts_with("0x03");
  });
}

DriverProblem explain_failed_start(const Library& nvml) {
  switch (nvml.status) {
    case kLibraryNotFound:
      return {cat("NVIDIA's management library cannot be loaded (", nvml.load_error, ')'),
              "install the NVIDIA driver with its libraries; in a container, pass --gpus all"};
    case kDriverNotLoaded:
      return {"the NVIDIA kernel driver is not loaded",
              "run \"sudo modprobe nvidia\"; after a kernel upgrade, install the driver again"};
    case kVersionMismatch:
      return {"the NVIDIA kernel driver and its libraries are of different versions",
              "reboot, so that the upgraded driver is loaded"};
    case kNoPermission:
    case kBlockedBySystem:
      return {"this user may not use the NVIDIA driver",
              "join the group that owns /dev/nvidiactl, or give the container the device"};
    case kFunctionNotFound:
      return {"NVIDIA's management library lacks nvmlInit_v2", "install the driver again"};
    default:
      return {cat("the NVIDIA driver does not start (NVML error ", nvml.status, ')'),
              "look for NVRM lines in \"sudo dmesg\", and reboot"};
  }
}

std::size_t total_memory(const Library& nvml, Device device) {
  if (MemoryV2 memory; nvml.memory_v2(device, &memory) == kSuccess) return memory.total;
  Memory memory{};
  return nvml.memory(device, &memory) == kSuccess ? memory.total : 0;
}

Gpu describe_card(const Library& nvml, Device device) {
  Gpu gpu;
  gpu.id = gpu.selector = gpu.key = gpu.source = text_of(nvml.uuid, device);
  gpu.vendor = kNvidia;
  gpu.model = text_of(nvml.name, device);
  gpu.memory = total_memory(nvml, device);
  gpu.integrated = std::ranges::any_of(
      name_words(gpu.model), [](const auto& word) { return among(word, "tegra orin thor gb10"); });
  if (int major = 0, minor = 0; nvml.capability(device, &major, &minor) == kSuccess)
    gpu.arch = cat("sm_", major, minor);
  if (unsigned minor = 0; nvml.minor_number(device, &minor) == kSuccess)
    gpu.node = cat("/dev/nvidia", minor);
  if (PciInfo pci{}; nvml.pci(device, &pci) == kSuccess) {
    pci.bus_id.back() = '\0';
    // NVML writes the domain with eight digits, and the kernel with four.
    gpu.pci = ascii_lower(pci.bus_id.data());
    if (gpu.pci.find(':') == 8 && gpu.pci.starts_with("0000")) gpu.pci.erase(0, 4);
  }
  return gpu;
}

void add_mig_devices(const Library& nvml, Device device, const Gpu& card, Detection& found) {
  const auto before = found.gpus.size();
  unsigned slots = 0;
  nvml.mig_slots(device, &slots);
  for (unsigned slot = 0; slot < slots; ++slot) {
    Device part = nullptr;
    if (nvml.mig_device_at(device, slot, &part) != kSuccess) continue;
    Gpu gpu = card;
    gpu.id = gpu.selector = gpu.key = gpu.source = text_of(nvml.uuid, part);
    gpu.card = card.id;
    gpu.memory = total_memory(nvml, part);
    if (const auto name = text_of(nvml.name, part); !name.empty()) gpu.model = name;
    if (unsigned id = 0; nvml.gpu_instance(part, &id) == kSuccess) gpu.gpu_instance = id;
    if (unsigned id = 0; nvml.compute_instance(part, &id) == kSuccess) gpu.compute_instance = id;
    if (!gpu.id.empty()) found.gpus.push_back(std::move(gpu));
  }
  if (found.gpus.size() > before) return;
  found.problems.push_back({cat(card.id, " is in MIG mode and has no MIG device"),
                            "make some with \"nvidia-smi mig -cgi PROFILE -C\", or turn MIG off"});
}

void add_card(const Library& nvml, unsigned index, Detection& found) {
  Device device = nullptr;
  const auto status = nvml.device_at(index, &device);
  if (status == kNoPermission || status == kBlockedBySystem) return;  // a cgroup hides it
  auto card = status == kSuccess ? describe_card(nvml, device) : Gpu();
  // A Jetson's UUID lacks the "GPU-" prefix, so programs would read it as a number. Select such a
  // card by its index.
  if (!card.id.starts_with("GPU-")) card.selector = cat(found.numbered.size());
  found.numbered.push_back(card);
  if (card.id.empty()) {
    found.problems.push_back(
        {cat("NVIDIA GPU ", index,
             status == kGpuIsLost ? " has fallen off the bus" : " does not answer",
             status == kSuccess ? "" : cat(" (NVML error ", status, ')')),
         "look for Xid lines in \"sudo dmesg\", check the card's power and cooling, and reboot"});
  } else if (unsigned mig = 0, pending = 0;
             nvml.mig_mode(device, &mig, &pending) == kSuccess && mig != 0) {
    add_mig_devices(nvml, device, card, found);
  } else {
    found.gpus.push_back(card);
  }
}

}  // namespace

bool has_nvidia_driver() {
  return !uses_own_library() && exists("/dev/nvidiactl");
}

bool nvml_is_installed() {
  return library().handle != nullptr;
}

Detection detect_nvidia() {
  const auto& nvml = library();
  Detection found;
  if (nvml.status != kSuccess) {
    if (nvml.handle != nullptr ||
        (!uses_own_library() && (has_nvidia_driver() || has_card_on_the_bus())))
      found.problems.push_back(explain_failed_start(nvml));
    return found;
  }
  Text version{};
  const bool has_version = nvml.driver_version(version.data(), version.size()) == kSuccess;
  version.back() = '\0';
  found.driver = has_version ? version.data() : "unknown";
  if (nvml.cuda_version(&found.cuda_version) != kSuccess) found.cuda_version = 0;
  unsigned count = 0;
  if (const auto status = nvml.count(&count); status != kSuccess) {
    found.problems.push_back(
        {cat("the NVIDIA driver cannot list its GPUs (NVML error ", status, ')'),
         "look for NVRM lines in \"sudo dmesg\", and reboot"});
    return found;
  }
  for (unsigned index = 0; index < count; ++index) add_card(nvml, index, found);
  count_on_machine(found);
  return found;
}

}  // namespace heddle::gpu
