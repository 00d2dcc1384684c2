#include "job/isolation/gpus/devices.h"

#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>

#include "gpu/devices/visibility.h"
#include "support/base/error.h"
#include "support/os/device_access.h"
#include "support/os/files.h"
#include "support/os/process.h"

namespace heddle::isolation {
namespace {

constexpr const char* kCapabilityFolder = "/dev/nvidia-caps";
constexpr const char* kUnifiedMemory = "/dev/nvidia-uvm";
constexpr const char* kTegraLists = "/etc/nvidia-container-runtime/host-files-for-container.d/";
constexpr double kDriverProgramSeconds = 60;

/// Only the last part of `pattern` may have wildcards.
Strings files_like(const std::string& pattern) {
  Strings files;
  const auto folder = parent_path(pattern);
  for (const auto& name : list_directory(folder)) {
    if (::fnmatch(file_name(pattern).c_str(), name.c_str(), 0) == 0)
      files.push_back(cat(folder, '/', name));
  }
  return files;
}

Strings lines_of_list(const std::string& file) {
  return is_file(file) ? words(read_file(file, 4 * kMebibyte), "\n") : Strings();
}

/// A declared GPU that no driver knows could have any device file that matches this pattern.
std::string node_pattern(const protocol::Gpu& gpu) {
  return gpu.vendor == protocol::kAmd ? "/dev/dri/renderD[0-9]*" : "/dev/nvidia[0-9]*";
}

/// The right to use a GPU instance or a compute instance of a card in MIG mode.
struct MigCapability {
  std::string device;
  std::string description;
};

/// Returns both capabilities of a MIG device, or none if they cannot be found.
std::vector<MigCapability> mig_capabilities(const protocol::Gpu& gpu) {
  if (!gpu.gpu_instance || !gpu.compute_instance || gpu.node.empty()) return {};
  const auto card = cat("gpu", without_prefix(gpu.node, "/dev/nvidia"));
  const auto instance = cat("/gi", *gpu.gpu_instance);
  const auto minors = lines_of_list("/proc/driver/nvidia-caps/mig-minors");
  std::vector<MigCapability> found;
  for (const auto& part : {instance, cat(instance, "/ci", *gpu.compute_instance)}) {
    const auto key = cat(card, part, "/access ");
    const auto line = std::ranges::find_if(
        minors, [&](const std::string& each) { return each.starts_with(key); });
    if (line == minors.end()) return {};
    found.push_back({cat(kCapabilityFolder, "/nvidia-cap", line->substr(key.size())),
                     cat("/proc/driver/nvidia/capabilities/", card, "/mig", part, "/access")});
  }
  return found;
}

/// JetPack lists a Jetson's device files for the toolkit, which need not be installed.
Strings tegra_patterns() {
  auto patterns = words(
      "/dev/nvmap /dev/nvgpu /dev/nvhost-* /dev/host1x-fence /dev/nvsciipc /dev/dri/renderD*");
  for (const auto& list : words("devices.csv l4t.csv")) {
    for (const auto& line : lines_of_list(kTegraLists + list)) {
      const auto fields = words(line, ",");
      if (fields.size() == 2 && fields[0] == "dev" && fields[1].starts_with("/dev/") &&
          !fields[1].starts_with("/dev/nvgpu/"))
        patterns.push_back(fields[1]);
    }
  }
  return patterns;
}

Strings nvidia_patterns(const protocol::Gpu& gpu, bool with_extras) {
  auto patterns = words("/dev/nvidiactl /dev/nvidia-uvm /dev/nvidia-uvm-tools /dev/nvidia-modeset");
  const auto capabilities = mig_capabilities(gpu);
  for (const auto& capability : capabilities) patterns.push_back(capability.device);
  if (capabilities.empty() && (gpu.node.empty() || gpu::is_mig_device(gpu)))
    patterns.emplace_back(kCapabilityFolder);
  // Vulkan and EGL need the card's DRM files, which would open the whole card of a MIG device.
  if (!gpu.pci.empty() && !gpu::is_mig_device(gpu)) {
    for (const auto& name : list_directory(cat("/sys/bus/pci/devices/", gpu.pci, "/drm")))
      patterns.push_back("/dev/dri/" + name);
  }
  if (driver_kind(gpu) == DriverKind::tegra)
    std::ranges::move(tegra_patterns(), std::back_inserter(patterns));
  // NVLink between machines, GDRCopy and GPUDirect Storage.
  if (with_extras) {
    patterns.insert(patterns.end(),
                    {"/dev/nvidia-caps-imex-channels", "/dev/gdrdrv", "/dev/nvidia-fs*"});
  }
  return patterns;
}

bool is_screen(const std::string& device) {
  return device.starts_with("/dev/dri/card") || device.starts_with("/dev/fb");
}

Strings files_to_compute(const protocol::Gpu& gpu) {
  switch (driver_kind(gpu)) {
    case DriverKind::none:
      return {};
    case DriverKind::amd:
      return {gpu.node, "/dev/kfd"};
    case DriverKind::tegra:
      return {"/dev/nvmap"};
    case DriverKind::wsl:
      return {"/dev/dxg"};
    case DriverKind::nvidia:
      break;
  }
  Strings files = {gpu.node, "/dev/nvidiactl", kUnifiedMemory};
  for (const auto& capability : mig_capabilities(gpu)) files.push_back(capability.device);
  return files;
}

/// Returns the arguments with which nvidia-modprobe makes `file`.
Strings modprobe_arguments(const protocol::Gpu& gpu, const std::string& file) {
  if (file == kUnifiedMemory) return {"-u", "-c", "0"};
  for (const auto& capability : mig_capabilities(gpu)) {
    if (file == capability.device) return {"-f", capability.description};
  }
  return {"-c", std::string(without_prefix(file, "/dev/nvidia"))};
}

std::string make_files_of(const protocol::Gpu& gpu) {
  if (driver_kind(gpu) != DriverKind::nvidia) return {};
  const auto required = required_files({gpu});
  const auto modprobe = find_program("nvidia-modprobe", get_variable("PATH"));
  for (const auto& file : files_to_compute(gpu)) {
    if (file.empty() || exists(file)) continue;
    auto argv = modprobe_arguments(gpu, file);
    argv.insert(argv.begin(), "nvidia-modprobe");
    if (!modprobe.empty()) {
      static_cast<void>(
          capture_within({modprobe, argv, inherited_environment(), "/"}, kDriverProgramSeconds));
    }
    if (exists(file) || !has(required, file)) continue;
    return cat("there is no ", file, ", which CUDA needs; ",
               modprobe.empty() ? "install nvidia-modprobe, which makes it"
                                : cat("run \"sudo ", join(argv, " "), '"'));
  }
  return {};
}

// A cluster may have denied access to some device files, which only opening them shows.
std::size_t count_openable(const Strings& files) {
  return static_cast<std::size_t>(std::ranges::count_if(files, [](const std::string& file) {
    return static_cast<bool>(Fd(::open(file.c_str(), O_RDONLY | O_CLOEXEC)));
  }));
}

}  // namespace

DriverKind driver_kind(const protocol::Gpu& gpu) {
  const bool is_amd = gpu.vendor == protocol::kAmd;
  if (!is_amd && gpu.integrated && exists("/dev/nvmap")) return DriverKind::tegra;
  if (exists(is_amd ? "/dev/kfd" : "/dev/nvidiactl"))
    return is_amd ? DriverKind::amd : DriverKind::nvidia;
  return exists("/dev/dxg") ? DriverKind::wsl : DriverKind::none;
}

Strings device_files(const protocol::Gpus& gpus, bool with_extras) {
  Strings files;
  for (const auto& gpu : gpus) {
    auto patterns =
        gpu.vendor == protocol::kAmd ? Strings{"/dev/kfd"} : nvidia_patterns(gpu, with_extras);
    patterns.insert(patterns.begin(), gpu.node.empty() ? node_pattern(gpu) : gpu.node);
    patterns.emplace_back("/dev/dxg");
    for (const auto& pattern : patterns) {
      for (auto& file : contains(pattern, "*") ? files_like(pattern) : Strings{pattern}) {
        if (!has(files, file) && exists(file) && (with_extras || !is_screen(file)))
          files.push_back(std::move(file));
      }
    }
  }
  return files;
}

Strings required_files(const protocol::Gpus& gpus) {
  Strings files;
  for (const auto& gpu : gpus) {
    // AMD's driver makes all its files at once, so one that is missing was only declared.
    const bool is_sure = !gpu.source.empty() && gpu.vendor == protocol::kNvidia;
    for (auto& file : files_to_compute(gpu)) {
      if (!file.empty() && !has(files, file) && (is_sure || exists(file)))
        files.push_back(std::move(file));
    }
  }
  return files;
}

std::string make_required_files(const protocol::Gpus& gpus) {
  for (const auto& gpu : gpus) {
    if (auto lack = make_files_of(gpu); !lack.empty()) return lack;
  }
  return {};
}

bool would_open_others(const protocol::Gpus& gpus, bool by_engine) {
  if (gpus.empty()) return false;
  if (driver_kind(gpus[0]) == DriverKind::wsl) return gpus[0].machine_count != gpus.size();
  // An engine chooses NVIDIA's by their names.
  if (by_engine && gpus[0].vendor == protocol::kNvidia) return false;
  if (gpu::is_mig_device(gpus[0]) && mig_capabilities(gpus[0]).empty()) {
    // The first three capability files do not belong to MIG instances.
    auto files = files_like(cat(kCapabilityFolder, "/nvidia-cap*"));
    std::erase_if(files, [](const std::string& file) {
      return among(file_name(file), "nvidia-cap0 nvidia-cap1 nvidia-cap2");
    });
    if (count_openable(files) > 2 * gpus.size()) return true;
  }
  return std::ranges::any_of(gpus, [](const auto& gpu) { return gpu.node.empty(); }) &&
         count_openable(files_like(node_pattern(gpus[0]))) > gpus.size();
}

protocol::Gpus renumbered(protocol::Gpus gpus, const protocol::Gpus& attached) {
  if (!std::ranges::all_of(attached, [](const auto& gpu) { return exists(gpu.node); })) return gpus;
  for (auto& gpu : gpus) {
    if (gpu.vendor != protocol::kAmd || !all_digits(gpu.selector)) continue;
    // KFD lists render nodes in the order of their numbers, which all have three digits.
    gpu.selector = cat(std::ranges::count_if(attached, [&](const auto& other) {
      return other.vendor == protocol::kAmd && other.node < gpu.node;
    }));
  }
  return gpus;
}

void check_devices(Strings arguments) {
  const bool opens = std::erase(arguments, "--open") > 0;
  const auto fault = opens ? try_opening_devices(arguments) : find_closed_device(arguments);
  if (!fault.empty()) throw Error(fault);
  const auto smi = find_program("nvidia-smi", get_variable("PATH"));
  if (!opens || smi.empty() || !has(arguments, "/dev/nvidiactl")) return;
  const auto listed = capture({smi, {"nvidia-smi", "-L"}, inherited_environment(), "/"});
  if (listed.exit_code != 0)
    throw Error("nvidia-smi fails: " + printable(first_line(trim(listed.out + listed.err))));
}

}  // namespace heddle::isolation
